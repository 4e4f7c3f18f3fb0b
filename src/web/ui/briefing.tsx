import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { BriefingView } from "../../api/briefing.ts";
import { StatusBadge } from "./badges.tsx";
import { Fold } from "./chat.tsx";
import { plural } from "./format.ts";
import { PlainText } from "./markdown.tsx";
import { ReadableValue } from "./readable-value.tsx";

/** What the agent was given, folded: its instructions and the definitions of its tools. */
export function Briefing({ instructions, tools = [] }: BriefingView): ReactNode {
  return (
    <>
      {instructions && (
        <Fold summary="System prompt">
          <PlainText>{instructions}</PlainText>
        </Fold>
      )}
      {tools.length > 0 && (
        <Fold summary={plural(tools.length, "tool definition")}>
          {tools.map(({ name, description, parameters }) => (
            <Fold key={name} summary={<code>{name}</code>}>
              {description ? <PlainText>{description}</PlainText> : <Text c="dimmed">No description.</Text>}
              {parameters !== undefined && <ReadableValue value={parameters} />}
            </Fold>
          ))}
        </Fold>
      )}
    </>
  );
}

/** Beside a score whose judge could not read everything. */
export function CutNote({ cut }: { cut?: boolean }): ReactNode {
  if (!cut) return null;
  return (
    <Text component="div" size="xs" c="dimmed">
      <StatusBadge tone="warning">Cut text</StatusBadge> The judge read only part of this. A larger context in its
      provider’s settings shows it more.
    </Text>
  );
}
