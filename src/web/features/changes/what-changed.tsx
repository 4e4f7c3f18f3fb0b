import { Code, SegmentedControl, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type CauseView, type Changes, changesQuery, getChanges } from "../../../api/changes.ts";
import { useApi } from "../../api/hooks.ts";
import { parseQuery } from "../../api/query-string.ts";
import { StatusBadge, type Tone } from "../../ui/badges.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatChange, formatDayRange, formatPercent, formatScore, plural } from "../../ui/format.ts";
import { AnswersLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useUrlQuery } from "../../ui/url.ts";

const REFRESH_MS = 60_000;
const METRICS = [
  { value: "rules", label: "Rules" },
  { value: "evaluators", label: "Evaluators" },
  { value: "overall", label: "Overall" },
];
const VERDICTS: Record<Changes["verdict"], [Tone, string]> = {
  worse: ["bad", "Worse"],
  better: ["good", "Better"],
  higher: ["info", "Higher"],
  lower: ["info", "Lower"],
  no_clear_change: ["neutral", "No clear change"],
  not_enough_data: ["pending", "Not enough data"],
};
const KINDS: Record<CauseView["kind"], string> = {
  scoring: "Scores differently",
  traffic: "Traffic moved",
  scorer: "Scored another way",
};
const unitOf = (metric = "rules"): string =>
  metric === "rules" ? "answer" : metric === "overall" ? "conversation" : "score";

function CauseLink({ cause }: { cause: CauseView }): ReactNode {
  const query = parseQuery(cause.link.slice(cause.link.indexOf("?")));
  return (
    <span style={{ overflowWrap: "anywhere" }}>
      {query.source === "personal_chat" ? cause.label : <AnswersLink query={query}>{cause.label}</AnswersLink>}{" "}
      {cause.new && <StatusBadge tone="info">New</StatusBadge>}
    </span>
  );
}

function columnsFor({ metric }: Changes): Column<CauseView>[] {
  const points = (value: number | null): number | null =>
    value !== null && metric === "overall" ? 100 * value : value;
  const score = (value: number | null): string => formatScore(points(value));
  const right = { align: "right" } as const;
  return [
    { header: "Cause", cell: (cause) => <CauseLink cause={cause} /> },
    { header: "What happened", cell: (cause) => KINDS[cause.kind] },
    { ...right, header: "Points", cell: (cause) => formatChange(points(cause.contribution)) },
    { ...right, header: "Score", cell: (cause) => `${score(cause.baseline)} → ${score(cause.after.mean)}` },
    {
      ...right,
      header: "Traffic",
      cell: ({ before, after }) => `${formatPercent(before.share)} → ${formatPercent(after.share)}`,
    },
    { ...right, header: "Rests on", cell: (cause) => plural(cause.after.count, unitOf(metric)) },
  ];
}

function Finding({ changes }: { changes: Changes }): ReactNode {
  const [tone, verdict] = VERDICTS[changes.verdict];
  const [, start = changes.sentence, tool, end] = /^(.*)`([^`]+)`(.*)$/.exec(changes.sentence) ?? [];
  return (
    <Stack gap="xs">
      <Text size="md" style={{ overflowWrap: "anywhere" }}>
        <StatusBadge tone={tone}>{verdict}</StatusBadge> {start}
        {tool && <Code fz="sm">{tool}</Code>}
        {end}
      </Text>
      {changes.causes.length > 0 && (
        <DataTable
          bare
          label="Causes"
          columns={columnsFor(changes)}
          rows={changes.causes}
          rowKey={(cause) => cause.by + cause.link}
        />
      )}
      {changes.causes.length > 1 && (
        <Text size="xs" c="dimmed">
          Causes can describe the same answers, so their points need not add up.
        </Text>
      )}
    </Stack>
  );
}

/** Reads the filters from the URL itself, since it looks at the last week unless a range was chosen. */
export default function WhatChanged(): ReactNode {
  const [query, setQuery] = useUrlQuery(changesQuery);
  const changes = useApi(getChanges, { query }, { poll: REFRESH_MS });
  const { data } = changes;
  const period = (range: Changes["range"], { count }: Changes["after"]): string =>
    `${formatDayRange(range)} (${plural(count, unitOf(data?.metric))})`;
  return (
    <Section
      title="What changed"
      description={
        data ? `${period(data.range, data.after)} against ${period(data.previousRange, data.before)}.` : "\u00a0"
      }
      actions={
        <SegmentedControl
          aria-label="Score to compare"
          size="xs"
          data={METRICS}
          value={query.metric ?? "rules"}
          onChange={(metric) => setQuery({ metric: metric === "rules" ? undefined : metric })}
        />
      }
    >
      <Loaded query={changes}>{(found) => <Finding changes={found} />}</Loaded>
    </Section>
  );
}
