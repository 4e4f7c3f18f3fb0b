import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { SpokenMessage } from "../../api/answers.ts";
import type { JudgedAnswerView } from "../../api/reviews.ts";
import { Briefing } from "./briefing.tsx";
import { Chat, Fold } from "./chat.tsx";
import { plural } from "./format.ts";
import { ReadableValue } from "./readable-value.tsx";

type Exchange = JudgedAnswerView["earlierTurns"][number];

function ExchangeChat({ exchange, agent }: { exchange: Exchange; agent: string }): ReactNode {
  const { question, toolFindings, answer } = exchange;
  const said = { captured: true, timestamp: null };
  const messages: SpokenMessage[] = [
    { ...said, role: "user", content: question, toolCalls: toolFindings.length },
    { ...said, role: "assistant", content: answer.trim() || "*No answer.*", toolCalls: 0 },
  ];
  return <Chat messages={messages} toolCalls={toolFindings.map((call) => ({ ...call, id: null }))} agent={agent} />;
}

/** An answer as an evaluator reads it, with what came before it folded, unless the `whole` conversation is judged. */
export function JudgedChat({
  judged,
  agent,
  whole,
}: {
  judged: JudgedAnswerView;
  agent: string;
  whole?: boolean;
}): ReactNode {
  const earlier = judged.earlierTurns.map((exchange, key) => (
    <ExchangeChat key={key} exchange={exchange} agent={agent} />
  ));
  return (
    <Stack gap={8}>
      <Briefing instructions={judged.instructions} tools={judged.tools} />
      {judged.facts !== null && (
        <Fold summary="Facts">
          <ReadableValue value={judged.facts} />
        </Fold>
      )}
      {whole && earlier}
      {!whole && earlier.length > 0 && (
        <Fold summary={plural(earlier.length, "earlier turn")}>
          <Stack gap={8}>{earlier}</Stack>
        </Fold>
      )}
      <ExchangeChat exchange={judged} agent={agent} />
    </Stack>
  );
}
