import { Button, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Overview } from "../../../api/overview.ts";
import type { Source } from "../../../core/conversation/types.ts";
import type { Query } from "../../api/query-string.ts";
import { Dash } from "../../ui/badges.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCount, formatScore } from "../../ui/format.ts";
import { SOURCE_LABELS } from "../../ui/labels.ts";
import { ScoreBar } from "../../ui/score-bar.tsx";
import { Section } from "../../ui/section.tsx";
import { Behind, type View } from "./view.tsx";

type Group = Overview["byAgent"][number];

const FIRST_ROWS = 6;

interface BreakdownProps {
  name: string;
  groups: Group[];
  queryOf: (value: string) => Query;
  labelOf?: (value: string) => string;
  /** The field that a sender has to add, where there are no groups. */
  field?: string;
  description?: string;
}

const EVALUATORS: Column<Group> = {
  header: "Evaluators",
  width: 92,
  align: "right",
  cell: ({ estimate, evaluatorMean, evaluatorCount }) =>
    evaluatorCount === 0 ? (
      <Dash why="No evaluator has scored one of these answers." />
    ) : (
      <>
        <b>{formatScore(estimate?.mean ?? evaluatorMean)}</b>{" "}
        <Text span size="xs" c="dimmed" title="Scores">
          n={formatCount(evaluatorCount)}
        </Text>
      </>
    ),
};

function Breakdown({ name, groups, queryOf, labelOf = String, field, description }: BreakdownProps): ReactNode {
  const [all, setAll] = useState(false);
  const judged = groups.some((group) => group.evaluatorCount > 0);
  const columns: Column<Group>[] = [
    {
      header: name.charAt(0).toUpperCase() + name.slice(1),
      cell: ({ value, answers }) => (
        <Behind query={queryOf(value)} count={value === "" ? 0 : answers}>
          {value === "" ? "Not given" : labelOf(value)}
        </Behind>
      ),
    },
    { header: "Answers", width: 68, align: "right", cell: ({ answers }) => formatCount(answers) },
    {
      header: "Rules",
      width: judged ? "20%" : "38%",
      align: "right",
      cell: ({ rulesMean }) => <ScoreBar score={rulesMean} why="No rule applied to these answers." />,
    },
    ...(judged ? [EVALUATORS] : []),
  ];
  return (
    <Section title={`By ${name}`} description={description}>
      {groups.length === 0 ? (
        <Text c="dimmed">
          No answer names its {name}. Send <code>{field}</code> to compare them here.
        </Text>
      ) : (
        <DataTable
          bare
          label={`By ${name}`}
          rows={all ? groups : groups.slice(0, FIRST_ROWS)}
          rowKey={(group) => group.value}
          columns={columns}
        />
      )}
      {groups.length > FIRST_ROWS && (
        <Button variant="subtle" size="compact-xs" mt={6} onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show ${groups.length - FIRST_ROWS} more`}
        </Button>
      )}
    </Section>
  );
}

export function Breakdowns({ overview, filters }: View): ReactNode {
  const by = (filter: string) => (value: string) => ({ ...filters, [filter]: value });
  return (
    <>
      <Breakdown name="agent" groups={overview.byAgent} queryOf={by("agent")} field="agent" />
      <Breakdown
        name="source"
        groups={overview.bySource}
        queryOf={by("source")}
        labelOf={(source) => SOURCE_LABELS[source as Source]}
        field="source"
        description="Personal chats count in every total, but no list shows them."
      />
      <Breakdown
        name="prompt version"
        groups={overview.byPrompt}
        queryOf={by("prompt")}
        field="prompt: {key, version}"
      />
      <Breakdown name="model" groups={overview.byModel} queryOf={by("model")} field="model" />
      <Breakdown name="skill" groups={overview.bySkill} queryOf={by("skill")} field="skill: {name}" />
      {Object.entries(overview.byMetadata).map(([key, groups]) => (
        <Breakdown
          key={key}
          name={key}
          groups={groups}
          queryOf={(value) => ({ ...filters, metadata: { ...filters.metadata, [key]: value } })}
          field={`metadata.${key}`}
        />
      ))}
    </>
  );
}
