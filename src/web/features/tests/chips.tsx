import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import type { Run } from "../../../api/runs.ts";
import type { CaseResult, ThresholdResult, Verdict } from "../../../core/testing/results.ts";
import { STATUS_WORDS, thresholdText, valueText } from "../../../core/testing/wording.ts";
import { StatusBadge, type Tone } from "../../ui/badges.tsx";
import { formatCount } from "../../ui/format.ts";

const VERDICTS: Record<Verdict, [Tone, string]> = {
  passed: ["good", "Passed"],
  failed: ["bad", "Failed"],
  error: ["warning", "Error"],
};
const TONES: Record<ThresholdResult["status"], Tone> = {
  met: "good",
  just_met: "warning",
  breached: "bad",
  not_measured: "neutral",
};

export function VerdictBadge({ verdict }: { verdict: Verdict | null | undefined }): ReactNode {
  const [tone, word] = verdict ? VERDICTS[verdict] : (["neutral", "Not run"] as const);
  return <StatusBadge tone={tone}>{word}</StatusBadge>;
}

export function RunBadge({ run }: { run: Run }): ReactNode {
  const { status, passed, failed, errors } = run;
  const [finished, total] = [run.finished, run.total].map(formatCount);
  if (status === "running") return <StatusBadge tone="pending">{`Running, ${finished} of ${total}`}</StatusBadge>;
  if (status === "cancelled") return <StatusBadge tone="neutral">{`Cancelled after ${finished}`}</StatusBadge>;
  const tone = failed > 0 ? "bad" : errors > 0 ? "warning" : passed > 0 ? "good" : "neutral";
  return <StatusBadge tone={tone}>{`${formatCount(passed)} of ${total} passed`}</StatusBadge>;
}

function chipText(each: ThresholdResult): string {
  if (each.status === "not_measured") return `${thresholdText(each)}: ${each.note}`;
  return `${thresholdText(each)}: ${valueText(each)}, ${STATUS_WORDS[each.status]}`;
}

/** A chip for each threshold, and one for all that needs no model. */
export function Chips({ result: { thresholds, assertions } }: { result: CaseResult }): ReactNode {
  const met = assertions.filter(({ passed }) => passed).length;
  return (
    <Group gap={4}>
      {thresholds.map((each) => (
        <StatusBadge key={`${each.dimension} ${each.kind}`} tone={TONES[each.status]}>
          {chipText(each)}
        </StatusBadge>
      ))}
      {assertions.length > 0 && (
        <StatusBadge tone={met === assertions.length ? "good" : "bad"}>
          {`Assertions: ${met} of ${assertions.length} met`}
        </StatusBadge>
      )}
    </Group>
  );
}
