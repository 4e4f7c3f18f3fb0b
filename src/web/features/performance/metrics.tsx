import { Text, VisuallyHidden } from "@mantine/core";
import { IconArrowDown, IconArrowUp } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { AgentFigures } from "../../../api/performance.ts";
import type { AgentMetric } from "../../../core/pipelines/status.ts";
import type { PipelineKey } from "../../../core/pipelines/types.ts";
import { DASH } from "../../ui/format.ts";

export type ShownMetric = AgentMetric | "rulesScore";

interface Metric {
  label: string;
  digits: number;
  unit: "" | "%";
  lowerIsBetter?: boolean;
  /** Why there may be no value. */
  missing: string;
}

const NO_RESULTS = "This pipeline has no results here.";

export const METRICS: Record<ShownMetric, Metric> = {
  quality: { label: "Quality", digits: 2, unit: "", missing: NO_RESULTS },
  hallucinationRate: { label: "Hallucination rate", digits: 1, unit: "%", lowerIsBetter: true, missing: NO_RESULTS },
  knowledgeGaps: { label: "Knowledge gaps", digits: 0, unit: "", lowerIsBetter: true, missing: NO_RESULTS },
  safety: { label: "Guardrail pass rate", digits: 1, unit: "%", missing: "No guardrails were evaluated here." },
  context: { label: "Context", digits: 2, unit: "", missing: NO_RESULTS },
  rulesScore: { label: "Rules score", digits: 1, unit: "", missing: "No answer was scored by the rules here." },
};

export const PIPELINE_OF: Record<AgentMetric, PipelineKey> = {
  quality: "quality",
  hallucinationRate: "hallucination",
  knowledgeGaps: "knowledge",
  safety: "guardrails",
  context: "context",
};

const fixed = (value: number, digits: number): string =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export function formatMetric(metric: ShownMetric, value: number | null): string {
  const { digits, unit } = METRICS[metric];
  return value === null ? DASH : fixed(value, value === 100 ? 0 : digits) + unit;
}

interface ChangeProps {
  metric: ShownMetric;
  figures: AgentFigures & { previous: AgentFigures | null };
  arrow?: boolean;
}

/** The signed change from the previous period, where one is being compared. */
export function Change({ metric, figures, arrow }: ChangeProps): ReactNode {
  const [now, before] = [figures[metric], figures.previous?.[metric]];
  if (now === null || before === undefined) return null;
  const { digits, unit, lowerIsBetter = false } = METRICS[metric];
  const change = before === null ? 0 : Number((now - before).toFixed(digits));
  if (change === 0) {
    return (
      <Text span size="xs" c="dimmed" fw={400}>
        {before === null ? "new" : "±0"}
      </Text>
    );
  }
  const better = change < 0 === lowerIsBetter;
  const Arrow = change > 0 ? IconArrowUp : IconArrowDown;
  return (
    <Text
      span
      size="xs"
      c={better ? "teal" : "red"}
      fw={600}
      style={{ whiteSpace: "nowrap" }}
      title={`${better ? "Better" : "Worse"}: it was ${formatMetric(metric, before)}`}
    >
      {arrow && <Arrow size={13} stroke={2.4} style={{ verticalAlign: -2 }} aria-hidden />}
      {change > 0 ? "+" : "−"}
      {fixed(Math.abs(change), digits)}
      {unit && " pt"}
      <VisuallyHidden>, {better ? "better" : "worse"}</VisuallyHidden>
    </Text>
  );
}
