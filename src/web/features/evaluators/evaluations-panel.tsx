import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type Answer, getAnswer } from "../../../api/answers.ts";
import type { Evaluation } from "../../../api/evaluators.ts";
import { useApi } from "../../api/hooks.ts";
import { ScoreBadge, StatusBadge } from "../../ui/badges.tsx";
import { Fold } from "../../ui/chat.tsx";
import { formatNumber, formatPercent, plural } from "../../ui/format.ts";
import { PlainText } from "../../ui/markdown.tsx";
import { Section } from "../../ui/section.tsx";

const POLL_MS = 2000;
const UNSCORED = {
  pending: <StatusBadge tone="pending">Pending</StatusBadge>,
  skipped: <StatusBadge tone="neutral">Skipped</StatusBadge>,
  failed: <StatusBadge tone="warning">The judge failed</StatusBadge>,
};

export function Outcome({ status, score }: Pick<Evaluation, "status" | "score">): ReactNode {
  return status === "scored" ? <ScoreBadge score={score} /> : UNSCORED[status];
}

function basisOf({ samples, scorings, version, model, usage, chance, status }: Evaluation): string {
  const scores = scorings.map(({ score }) => formatNumber(score)).join(" and ");
  const parts = [
    samples > 1 && `the mean of ${scores || `${samples} scorings`}`,
    version !== null && `version ${version}`,
    model,
    usage && plural(usage.inputTokens + usage.outputTokens, "token"),
    status === "scored" && `${formatPercent(chance)} chance of being judged`,
  ];
  return status === "skipped" ? "" : parts.filter(Boolean).join(" · ");
}

function OneEvaluation({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { evaluatorName, reason, scorings } = evaluation;
  return (
    <Stack gap={4}>
      <Group gap="xs">
        <Outcome {...evaluation} />
        <Text fw={550}>{evaluatorName}</Text>
        <Text size="xs" c="dimmed">
          {basisOf(evaluation)}
        </Text>
      </Group>
      {reason && <PlainText>{reason}</PlainText>}
      {scorings.length > 0 && (
        <Fold summary={scorings.length > 1 ? "Raw replies" : "Raw reply"}>
          <PlainText>{scorings.map(({ rawReply }) => rawReply).join("\n\n")}</PlainText>
        </Fold>
      )}
    </Stack>
  );
}

export default function EvaluationsPanel({ answer: { id, evaluations } }: { answer: Answer }): ReactNode {
  const pending = evaluations.some(({ status }) => status === "pending");
  useApi(getAnswer, { params: { id } }, { enabled: pending, poll: POLL_MS });
  if (evaluations.length === 0) return null;
  return (
    <Section title="Evaluators">
      <Stack>
        {evaluations.map((evaluation) => (
          <OneEvaluation key={evaluation.evaluatorId} evaluation={evaluation} />
        ))}
      </Stack>
    </Section>
  );
}
