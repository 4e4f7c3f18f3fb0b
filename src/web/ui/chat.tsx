import { Stack, Text } from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import { Fragment, type ReactNode, useState } from "react";
import type { Answer, SpokenMessage } from "../../api/answers.ts";
import { StatusBadge } from "./badges.tsx";
import classes from "./chat.module.css";
import { Markdown, PlainText } from "./markdown.tsx";
import { ReadableValue, structureIn } from "./readable-value.tsx";

type ToolCall = Answer["toolCalls"][number];

/** A line that opens. What it holds is not rendered until then, since a conversation can have thousands. */
export function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className={classes.fold} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <IconChevronRight size={14} />
        {summary}
      </summary>
      {open && <div className={classes.foldBody}>{children}</div>}
    </details>
  );
}

function gist({ arguments: given }: ToolCall): string {
  const value = typeof given === "string" ? (structureIn(given) ?? given) : given;
  const parts = typeof value === "object" && value !== null ? Object.values(value) : [value];
  return parts
    .filter((part) => typeof part === "string" || typeof part === "number")
    .join(", ")
    .slice(0, 160);
}

function ToolCallFold({ call }: { call: ToolCall }): ReactNode {
  const summary = (
    <>
      <code>{call.name}</code>
      <span className={classes.gist}>{gist(call)}</span>
      {call.status === "error" && <StatusBadge tone="bad">Failed</StatusBadge>}
      {call.status === "unknown" && <StatusBadge tone="neutral">No result</StatusBadge>}
    </>
  );
  return (
    <Fold summary={summary}>
      <div className={classes.speaker}>Arguments</div>
      <ReadableValue value={call.arguments} />
      {call.result !== null && (
        <>
          <div className={classes.speaker}>Result</div>
          <ReadableValue value={call.result} />
        </>
      )}
    </Fold>
  );
}

/** An answer's text: Markdown, or names and values where it is JSON. */
function AnswerText({ children }: { children: string }): ReactNode {
  const structure = structureIn(children.trim().replace(/^```json\s(.*)```$/s, "$1"));
  return structure ? <ReadableValue value={structure} /> : <Markdown>{children}</Markdown>;
}

function Speech({ message, agent }: { message: SpokenMessage; agent: string }): ReactNode {
  const { role, author, content, captured } = message;
  if (role === "system") {
    return (
      <Fold summary="System prompt">
        <PlainText>{captured ? content : "Not captured."}</PlainText>
      </Fold>
    );
  }
  if (captured && content.trim() === "") return null;
  const Body = role === "user" ? PlainText : AnswerText;
  return (
    <div className={role === "user" ? classes.user : classes.agent}>
      <div className={classes.speaker}>{role === "user" ? "User" : author ? "Staff (not scored)" : agent}</div>
      {captured ? <Body>{content}</Body> : <Note>Not captured: the sender left this text out.</Note>}
    </div>
  );
}

function Note({ children }: { children: string }): ReactNode {
  return (
    <Text c="dimmed" fs="italic">
      {children}
    </Text>
  );
}

interface ChatProps {
  messages: readonly SpokenMessage[];
  toolCalls?: readonly ToolCall[];
  agent: string;
}

/** Messages as a chat, each followed by the tool calls that it made. */
export function Chat({ messages, toolCalls = [], agent }: ChatProps): ReactNode {
  const calls = toolCalls.map((call, key) => ({ call, key }));
  const fold = ({ call, key }: (typeof calls)[number]): ReactNode => <ToolCallFold key={key} call={call} />;
  const steps = messages.map((message, key) => ({ message, key, made: calls.splice(0, message.toolCalls) }));
  return (
    <Stack gap={8}>
      {steps.map(({ message, key, made }) => (
        <Fragment key={key}>
          <Speech message={message} agent={agent} />
          {made.map(fold)}
        </Fragment>
      ))}
      {calls.map(fold)}
    </Stack>
  );
}

/** One turn: the question, what the agent did, and its answer. */
export function TurnChat({ turn }: { turn: Answer }): ReactNode {
  const unanswered = turn.captured && turn.answer.trim() === "";
  return (
    <Stack gap={8}>
      <Chat messages={turn.messages} toolCalls={turn.toolCalls} agent={turn.agent} />
      {unanswered && <Note>{turn.handoff ? "The turn ends in a handoff." : "The agent gave no answer."}</Note>}
    </Stack>
  );
}
