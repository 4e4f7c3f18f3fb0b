import { diffLines, diffWordsWithSpace } from "diff";
import { type ReactNode, useMemo } from "react";
import classes from "./text-diff.module.css";

/** Comparing takes time by the square of the changes, so a rewrite is shown by lines, or else whole. */
const LIMIT = { maxEditLength: 600 };

interface Part {
  value: string;
  added?: boolean;
  removed?: boolean;
}

function partsOf(before: string, after: string): Part[] {
  const whole = [
    { value: `${before}\n`, removed: true },
    { value: after, added: true },
  ];
  return diffWordsWithSpace(before, after, LIMIT) ?? diffLines(before, after, LIMIT) ?? whole;
}

/** A text, with what changed since `before` marked. */
export function TextDiff({ label, text, before = text }: { label: string; text: string; before?: string }): ReactNode {
  const parts = useMemo(() => partsOf(before, text), [before, text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section className={classes.text} tabIndex={0} aria-label={label}>
      {parts.map(({ value, added, removed }, index) => {
        const Tag = added ? "ins" : removed ? "del" : "span";
        return <Tag key={index}>{value}</Tag>;
      })}
    </section>
  );
}
