import { CatchBoundary } from "@tanstack/react-router";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import classes from "./chat.module.css";
import { ExternalLink, isSafeUrl } from "./link.tsx";

/** Parsing grows faster than the text on some input, so longer text is shown as it was written. */
const MAX_PARSED_LENGTH = 20_000;

// An answer's headings must not enter the page's outline.
const heading = ({ children }: { children?: ReactNode }): ReactNode => <p className={classes.heading}>{children}</p>;

const COMPONENTS: Components = {
  a: ({ href, children }) => (href ? <ExternalLink href={href}>{children}</ExternalLink> : children),
  img: ({ alt }) => <em>[image{alt ? `: ${alt}` : ""}]</em>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((tag) => [tag, heading])),
};

export function PlainText({ children }: { children: string }): ReactNode {
  return <div className={classes.plain}>{children}</div>;
}

/** Renders an answer. Raw HTML stays text, no image is fetched, and only http(s) and mailto links work. */
export const Markdown = memo(function Markdown({ children }: { children: string }): ReactNode {
  const plain = <PlainText>{children}</PlainText>;
  if (children.length > MAX_PARSED_LENGTH) return plain;
  return (
    <CatchBoundary getResetKey={() => children} errorComponent={() => plain}>
      <div className={classes.markdown}>
        <ReactMarkdown
          remarkPlugins={[remarkGfm]}
          components={COMPONENTS}
          urlTransform={(url) => (isSafeUrl(url) ? url : "")}
        >
          {children}
        </ReactMarkdown>
      </div>
    </CatchBoundary>
  );
});
