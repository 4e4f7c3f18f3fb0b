import { Anchor, Text } from "@mantine/core";
import { Fragment, type ReactNode, useState } from "react";
import classes from "./chat.module.css";
import { formatCount } from "./format.ts";

const FIRST_ENTRIES = 20;
const FIRST_CHARACTERS = 2000;
const MAX_DEPTH = 6;

function ShowAll({ children, onClick }: { children: string; onClick: () => void }): ReactNode {
  return (
    <Anchor component="button" type="button" display="block" onClick={onClick}>
      Show all {children}
    </Anchor>
  );
}

function Nested({ value, depth }: { value: unknown; depth: number }): ReactNode {
  const [whole, setWhole] = useState(false);
  const entries = typeof value === "object" && value !== null && depth < MAX_DEPTH ? Object.entries(value) : [];
  if (entries.length === 0) {
    const text = typeof value === "string" && value !== "" ? value : JSON.stringify(value);
    const cut = !whole && text.length > FIRST_CHARACTERS;
    return (
      <div className={classes.value}>
        {cut ? `${text.slice(0, FIRST_CHARACTERS)}…` : text}
        {cut && <ShowAll onClick={() => setWhole(true)}>{`${formatCount(text.length)} characters`}</ShowAll>}
      </div>
    );
  }
  const shown = whole ? entries : entries.slice(0, FIRST_ENTRIES);
  return (
    <>
      <dl className={classes.fields}>
        {shown.map(([key, inner]) => (
          <Fragment key={key}>
            <dt>{Array.isArray(value) ? `${Number(key) + 1}.` : key}</dt>
            <dd>
              <Nested value={inner} depth={depth + 1} />
            </dd>
          </Fragment>
        ))}
      </dl>
      {shown.length < entries.length && <ShowAll onClick={() => setWhole(true)}>{formatCount(entries.length)}</ShowAll>}
    </>
  );
}

/** The object or array that `text` holds, if it holds one. */
export function structureIn(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    // Long ids would lose digits as numbers.
    return JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
      typeof value === "number" ? (context?.source ?? value) : value,
    );
  } catch {
    return undefined;
  }
}

/** A tool's arguments or result as names and values, also where it came as JSON in a string. */
export function ReadableValue({ value }: { value: unknown }): ReactNode {
  const parsed = typeof value === "string" ? (structureIn(value) ?? value) : value;
  if (parsed === undefined || parsed === null || parsed === "") {
    return (
      <Text size="xs" c="dimmed">
        Empty
      </Text>
    );
  }
  return <Nested value={parsed} depth={0} />;
}
