import { RULE_BY_KEY, RULES, SIGNAL_KINDS } from "../../core/rules/registry.ts";
import type { ScoreSummary, WorstAnswer } from "../../services/score-files/scorecard.ts";
import { counted, formatCount, formatScore, paint, safe, table } from "../output.ts";
import { placeOf } from "../rejections.ts";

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
  const rows = RULES.map(({ key, name, whyNone }) => {
    const { mean, count } = summary.rules[key];
    return [name, formatScore(mean), formatCount(count), count === 0 ? paint("dim", whyNone.short) : ""];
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
    ...reasons.map(
      (reason) => `${RULE_BY_KEY[reason.rule].name} ${Math.floor(reason.score)}: ${safe(reason.finding, 240)}`,
    ),
  ];
  return lines.join("\n       ");
}
