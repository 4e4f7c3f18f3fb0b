import { Anchor, type AnchorProps } from "@mantine/core";
import { IconExternalLink } from "@tabler/icons-react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { type Query, withQuery } from "../api/query-string.ts";
import { useSession } from "../api/session.tsx";
import { useGo } from "./url.ts";

interface LinkProps extends Omit<ComponentProps<"a">, "href"> {
  to: string;
  query?: Query;
}

/** An unstyled link to a page, also for `<Button component={PlainLink} to="/import">`. */
export function PlainLink({ to, query, onClick, ...rest }: LinkProps): ReactNode {
  const go = useGo();
  const follow = (event: MouseEvent<HTMLAnchorElement>): void => {
    onClick?.(event);
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to, query);
  };
  return <a {...rest} href={withQuery(to, query)} onClick={follow} />;
}

export function AppLink(props: LinkProps & AnchorProps): ReactNode {
  return <Anchor component={PlainLink} {...props} />;
}

/** Leads from a figure to the answers behind it. For a role that may not read text, it is the figure alone. */
export function AnswersLink({ query, children }: { query: Query; children: ReactNode }): ReactNode {
  if (!useSession().can("read")) return children;
  return (
    <AppLink to="/answers" query={query}>
      {children}
    </AppLink>
  );
}

export function isSafeUrl(url: string): boolean {
  return /^(https?:\/\/|mailto:)/i.test(url);
}

/** A link to an address that a sender gave. Any but http(s) and mailto stays text. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  if (!isSafeUrl(href)) return <span>{href}</span>;
  return (
    <Anchor href={href} target="_blank" rel="noopener noreferrer">
      {children} <IconExternalLink size={13} style={{ verticalAlign: -1 }} role="img" aria-label="(opens a new tab)" />
    </Anchor>
  );
}
