import { RULE_KEYS, type RuleKey, SIGNAL_KINDS } from "../../core/rules/types.ts";
import type { ScoreSummary, WorstAnswer } from "../../services/score-files/scorecard.ts";
import { counted, formatCount, formatScore, paint, safe, table } from "../output.ts";
import { placeOf } from "../rejections.ts";

const RULES: Record<RuleKey, { title: string; whyNone: string }> = {
  toolSuccess: { title: "Tool success", whyNone: "no tool call has a result" },
  evidence: { title: "Evidence", whyNone: "needs tool calls, and citations or --answer-format cited" },
  queryValidity: { title: "Query validity", whyNone: "no tool ran SQL or PromQL" },
  answerFormat: { title: "Answer format", whyNone: "only RCAs, generated queries and handoffs" },
  completion: { title: "Completion", whyNone: "no answer's text was captured" },
  feedback: { title: "Feedback", whyNone: "no answer is rated" },
};

export function describeSummary(summary: ScoreSummary, rejected: number): string {
  return [headline(summary, rejected), rules(summary), signals(summary), tools(summary), worst(summary)]
    .filter(Boolean)
    .join("\n\n");
}

function headline(summary: ScoreSummary, rejected: number): string {
  const { rulesMean, answers, conversations, toolCalls, toolErrors, repeated } = summary;
  const score = paint("bold", `Rules score ${formatScore(rulesMean)}`);
  return [
    `${score} over ${counted(answers, "answer")} in ${counted(conversations, "conversation")}.`,
    toolCalls > 0 && `${formatCount(toolErrors)} of ${counted(toolCalls, "tool call")} failed.`,
    repeated > 0 && `${counted(repeated, "record")} repeated an id. Each answer counts once, in its latest form.`,
    rejected > 0 && paint("yellow", `${counted(rejected, "record")} could not be read.`),
  ]
    .filter(Boolean)
    .join("\n");
}

function rules(summary: ScoreSummary): string {
  const rows = RULE_KEYS.map((key) => {
    const { mean, count } = summary.rules[key];
    return [
      RULES[key].title,
      formatScore(mean),
      formatCount(count),
      count === 0 ? paint("dim", RULES[key].whyNone) : "",
    ];
  });
  return table(["Rule", "Mean", "Answers", ""], rows, [1, 2]);
}

function signals(summary: ScoreSummary): string {
  const rows = SIGNAL_KINDS.filter((kind) => summary.signals[kind] > 0).map((kind) => [
    kind,
    formatCount(summary.signals[kind]),
  ]);
  return rows.length === 0 ? "" : table(["Signals (outside the score)", "Answers"], rows, [1]);
}

function tools({ failingTools }: ScoreSummary): string {
  const rows = failingTools.map(({ name, errors, calls }) => [
    safe(name, 60),
    formatCount(errors),
    formatCount(calls),
    `${((errors / calls) * 100).toFixed(1)}%`,
  ]);
  return rows.length === 0 ? "" : table(["Tools that fail most", "Failed", "Calls", "Share"], rows, [1, 2, 3]);
}

function worst(summary: ScoreSummary): string {
  return summary.worst.length === 0
    ? ""
    : [paint("bold", "Worst answers"), ...summary.worst.map(describeAnswer)].join("\n");
}

function describeAnswer({ id, origin, score, question, reasons }: WorstAnswer): string {
  const lines = [
    `${paint(score < 60 ? "red" : "yellow", formatScore(score).padStart(5))}  ${safe(id)}  ${paint("dim", safe(placeOf(origin)))}`,
    ...(question.trim() === "" ? [] : [paint("dim", `“${safe(question, 90)}”`)]),
    ...reasons.map((reason) => `${RULES[reason.rule].title} ${Math.floor(reason.score)}: ${safe(reason.finding, 240)}`),
  ];
  return lines.join("\n       ");
}
