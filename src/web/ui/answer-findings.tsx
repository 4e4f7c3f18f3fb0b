import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Answer } from "../../api/answers.ts";
import { RULE_KEYS, SIGNAL_BY_KIND } from "../../core/rules/registry.ts";
import type { Signal } from "../../core/rules/types.ts";
import { ScoreBadge, StatusBadge } from "./badges.tsx";
import { DataTable } from "./data-table.tsx";
import { DASH } from "./format.ts";
import { RULE_LABELS, SIGNAL_LABELS } from "./labels.ts";

export function Signals({ signals }: { signals: Signal[] }): ReactNode {
  return signals.map((signal) => (
    <Group key={JSON.stringify(signal)} gap="xs" wrap="nowrap" align="flex-start">
      <StatusBadge tone="warning">{SIGNAL_LABELS[signal.kind]}</StatusBadge>
      <Text style={{ overflowWrap: "anywhere" }}>{SIGNAL_BY_KIND[signal.kind].describe(signal)}</Text>
    </Group>
  ));
}

/** Each rule's score of an answer, with what it found or why it does not apply. */
export function RuleFindings({ answer: { rules, findings } }: { answer: Answer }): ReactNode {
  return (
    <DataTable
      bare
      label="Rules"
      rows={RULE_KEYS}
      rowKey={(key) => key}
      columns={[
        { header: "Rule", width: 124, cell: (key) => RULE_LABELS[key] },
        { header: "Score", width: 76, cell: (key) => (rules[key] === null ? DASH : <ScoreBadge score={rules[key]} />) },
        {
          header: "What it found",
          cell: (key) => <Text c={rules[key] === null ? "dimmed" : undefined}>{findings[key]}</Text>,
        },
      ]}
    />
  );
}
