import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { RULE_BY_KEY, RULE_KEYS, SIGNAL_BY_KIND, SIGNAL_KINDS } from "../../../core/rules/registry.ts";
import { DataTable } from "../../ui/data-table.tsx";
import { formatCount, formatPercent, plural } from "../../ui/format.ts";
import { RULE_LABELS, SIGNAL_LABELS } from "../../ui/labels.ts";
import { ScoreBar } from "../../ui/score-bar.tsx";
import { Section } from "../../ui/section.tsx";
import { Behind, type View } from "./view.tsx";

export function RulesCard({ overview: { rules }, filters }: View): ReactNode {
  return (
    <Section title="Rules" description="Each rule’s mean, over the answers that it applies to.">
      <DataTable
        bare
        label="Rules"
        rows={RULE_KEYS}
        rowKey={(key) => key}
        columns={[
          {
            header: "Rule",
            cell: (key) => (
              <Behind query={{ ...filters, failedRule: key }} count={100 - (rules[key].mean ?? 100)}>
                {RULE_LABELS[key]}
              </Behind>
            ),
          },
          {
            header: "Answers",
            width: 76,
            align: "right",
            cell: (key) => (
              <Behind query={{ ...filters, rule: key }} count={rules[key].count}>
                {formatCount(rules[key].count)}
              </Behind>
            ),
          },
          {
            header: "Score",
            width: "38%",
            align: "right",
            cell: (key) => <ScoreBar score={rules[key].mean} why={RULE_BY_KEY[key].whyNone.full} />,
          },
        ]}
      />
    </Section>
  );
}

export function SignalsCard({ overview, filters }: View): ReactNode {
  const { signals, answers, toolCalls, toolErrors } = overview;
  return (
    <Section title="Signals" description="They point at trouble, and do not enter the score.">
      <DataTable
        bare
        label="Signals"
        rows={SIGNAL_KINDS}
        rowKey={(kind) => kind}
        columns={[
          {
            header: "Signal",
            cell: (kind) => (
              <>
                {SIGNAL_LABELS[kind]}
                <Text size="xs" c="dimmed">
                  {SIGNAL_BY_KIND[kind].description}
                </Text>
              </>
            ),
          },
          {
            header: "Answers",
            width: 76,
            align: "right",
            cell: (kind) => (
              <Behind query={{ ...filters, signal: kind }} count={signals[kind]}>
                {formatCount(signals[kind])}
              </Behind>
            ),
          },
          { header: "Share", width: 64, align: "right", cell: (kind) => formatPercent(signals[kind] / answers) },
        ]}
      />
      {toolCalls > 0 && (
        <Text c="dimmed" mt="sm" px={6}>
          <Behind query={{ ...filters, failedRule: "toolSuccess" }} count={toolErrors}>
            {formatCount(toolErrors)} of {plural(toolCalls, "tool call")}
          </Behind>{" "}
          failed.
        </Text>
      )}
    </Section>
  );
}
