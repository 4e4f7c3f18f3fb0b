import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ConversationView } from "../../../api/conversations.ts";
import { type ConversationResults, getPipelineResults, type PipelineResultView } from "../../../api/pipelines.ts";
import { PIPELINE_NAMES } from "../../../core/pipelines/metrics.ts";
import { useApi } from "../../api/hooks.ts";
import { Dash, StatusBadge } from "../../ui/badges.tsx";
import { CutNote } from "../../ui/briefing.tsx";
import { formatNumber, formatPercent } from "../../ui/format.ts";
import { JudgingStatus } from "../../ui/judging-status.tsx";
import { AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { conversationPath } from "../../ui/url.ts";
import { HealthBadge } from "./health.tsx";
import { FLAG_LABELS, measureLabel, SHOWN_PIPELINES } from "./labels.ts";

const WHILE_PENDING_MS = 3000;

function measuresText({ measures }: PipelineResultView): string {
  const parts = Object.entries(measures).flatMap(([name, value]) => {
    if (value === null || value === false || name === "score" || (name === "handoffs" && value === 0)) return [];
    if (value === true) return measureLabel(name);
    if (typeof value === "number") return `${measureLabel(name)} ${name === "handoffs" ? value : formatPercent(value)}`;
    return Object.entries(value).map(([dimension, grade]) => `${measureLabel(dimension)} ${formatNumber(grade)}`);
  });
  return parts.join(" · ");
}

function Result({ id, result }: { id: string; result: PipelineResultView }): ReactNode {
  const { pipeline, score, status, flags, reason, turns } = result;
  return (
    <Stack gap={3}>
      <Group justify="space-between" gap="xs" wrap="nowrap">
        <Text fw={600}>{PIPELINE_NAMES[pipeline]}</Text>
        {score === null ? (
          <Dash why="Nothing was retrieved." />
        ) : (
          <HealthBadge status={status}>{formatPercent(score)}</HealthBadge>
        )}
      </Group>
      {flags.length + turns.length > 0 && (
        <Group gap={6} fz="xs">
          {flags.map((flag) => (
            <StatusBadge key={flag} tone="warning">
              {FLAG_LABELS[flag]}
            </StatusBadge>
          ))}
          {turns.map((turn) => (
            <AppLink key={turn} to={conversationPath(id)} query={{ turn }}>
              Turn {turn}
            </AppLink>
          ))}
        </Group>
      )}
      {reason && <Text style={{ overflowWrap: "anywhere" }}>{reason}</Text>}
      <Text size="xs" c="dimmed">
        {measuresText(result)}
      </Text>
      <CutNote cut={result.cut} />
    </Stack>
  );
}

function originText({ origin, model }: PipelineResultView): string {
  if (origin === "judge") return `judged by ${model}`;
  return origin === "api" ? "sent by your own detectors" : "generated for the demo";
}

function JudgeState({ judge, results }: ConversationResults): ReactNode {
  if (judge.status === "pending") {
    return (
      <Text c="dimmed">
        Waiting for the judge, from <Time value={judge.dueAt} />.
      </Text>
    );
  }
  if (judge.status === "failed")
    return <Text c="red">The judge failed, which is no fault of the agent’s. {judge.reason}</Text>;
  const turnedAway = judge.tokens !== null;
  return (
    judge.status === "skipped" &&
    (results.length === 0 || turnedAway) && <Text c="dimmed">Not judged. {judge.reason}</Text>
  );
}

export default function ResultsPanel({ conversation: { id } }: { conversation: ConversationView }): ReactNode {
  const query = useApi(
    getPipelineResults,
    { params: { id } },
    { poll: (data) => data?.judge.status === "pending" && WHILE_PENDING_MS },
  );
  const { overall = null, results = [] } = query.data ?? {};
  const origins = [...new Set(results.map(originText))].join(" and ");
  return (
    <Section title="Pipelines" description={overall !== null && `${formatPercent(overall)} overall, ${origins}.`}>
      <Loaded query={query}>
        {(data) => (
          <Stack gap="sm">
            <JudgeState {...data} />
            {["pending", "failed"].includes(data.judge.status) && (
              <JudgingStatus of={({ kind }) => kind === "pipelines"} />
            )}
            {SHOWN_PIPELINES.flatMap((key) => results.filter(({ pipeline }) => pipeline === key)).map((result) => (
              <Result key={result.pipeline} id={id} result={result} />
            ))}
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
