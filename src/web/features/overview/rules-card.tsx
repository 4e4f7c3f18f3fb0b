import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { RULE_KEYS, type RuleKey, SIGNAL_KINDS, type SignalKind } from "../../../core/rules/types.ts";
import { DataTable } from "../../ui/data-table.tsx";
import { formatCount, formatPercent, plural } from "../../ui/format.ts";
import { RULE_LABELS, SIGNAL_LABELS } from "../../ui/labels.ts";
import { ScoreBar } from "../../ui/score-bar.tsx";
import { Section } from "../../ui/section.tsx";
import { Behind, type View } from "./view.tsx";

const WHY_NO_SCORE: Record<RuleKey, string> = {
  toolSuccess: "No answer has a tool call with a result. Send the calls and their results with each conversation.",
  evidence:
    "Evidence needs a shape that cites. Set the agent’s answer format to cited or structured in Settings, or send a citations list with answers that called tools.",
  queryValidity: "No tool ran SQL or PromQL. If one does, name it under the agent’s query tools in Settings.",
  answerFormat: "It does not apply to RCAs, generated queries, handoffs or text that was not captured.",
  completion: "No answer’s text or status was captured. Switch content capture on in the sender.",
  feedback: "Nobody has rated an answer. Send ratings to PUT /api/v1/answers/{id}/rating.",
};

const SIGNAL_MEANINGS: Record<SignalKind, string> = {
  unsupported_value: "An identifier, e-mail address or URL that nothing earlier holds",
  repeated_reply: "The agent said the same thing again",
  tool_loop: "The same tool call, three times",
};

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
            cell: (key) => <ScoreBar score={rules[key].mean} why={WHY_NO_SCORE[key]} />,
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
                  {SIGNAL_MEANINGS[kind]}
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
