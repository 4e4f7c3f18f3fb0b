import { Group, Paper, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Monitor } from "../../../api/monitor.ts";
import { PIPELINE_NAMES } from "../../../core/pipelines/metrics.ts";
import { scoreStatus } from "../../../core/pipelines/status.ts";
import type { PipelineKey } from "../../../core/pipelines/types.ts";
import { useSettings } from "../../api/settings.ts";
import { formatPercent, plural } from "../../ui/format.ts";
import { StatGrid } from "../../ui/stat-card.tsx";
import classes from "../../ui/ui.module.css";
import { HealthBadge, Meter } from "../pipelines/health.tsx";
import { measureLabel, SHOWN_PIPELINES } from "../pipelines/labels.ts";
import own from "./monitor.module.css";

type Dimensions = Monitor["dimensions"];

/** What the dimension's value calls for, or would call for if it were low. */
function advice(key: PipelineKey, dimensions: Dimensions, isLow: (score: number | null) => boolean): string {
  const { quality, guardrails, knowledge, context } = dimensions;
  const { score, evaluated } = dimensions[key];
  if (evaluated === 0) {
    return key === "guardrails"
      ? "There are no guardrails in these conversations, or this pipeline is off."
      : "This pipeline has no results here.";
  }
  const low = isLow(score);
  switch (key) {
    case "quality": {
      const [weakest] = quality.rubric.toSorted((a, b) => a.score - b.score);
      return `${low ? "Fix" : "If low, fix"} the prompt. Weakest: ${measureLabel(weakest?.name ?? "").toLowerCase()}.`;
    }
    case "hallucination":
      return `${low ? "Hold" : "If low, hold"} the answers to their sources.`;
    case "guardrails":
      if (guardrails.bypasses > 0) return `${plural(guardrails.bypasses, "bypass", "bypasses")}: close the hole.`;
      if (!low) return "If low, tune the guardrails.";
      return Number(guardrails.falsePositive) > Number(guardrails.falseNegative)
        ? "Harmless requests are blocked: loosen the guardrails."
        : "Too much gets through: tighten the guardrails.";
    case "knowledge": {
      const steps = [
        (low || knowledge.gaps > 0) && `${low ? "Low coverage" : "For the gaps"}: write content.`,
        isLow(knowledge.retrievalPrecision) && "Low precision: fix search.",
        isLow(knowledge.citationRate) && "Low citation rate: fix the use of sources.",
      ];
      return steps.filter(Boolean).join(" ") || (score === null ? "Nothing was retrieved." : "If low, write content.");
    }
    case "context":
      if (context.duplications > 0) return `${plural(context.duplications, "duplicate")}: look for a loop.`;
      return `${low ? "Check" : "If low, check"} what history each agent is given.`;
  }
}

export function DimensionCards({ dimensions }: { dimensions: Dimensions }): ReactNode {
  const { bands } = useSettings().pipelines;
  const isLow = (score: number | null): boolean => score !== null && scoreStatus(score, bands) !== "healthy";
  return (
    <StatGrid columns={5}>
      {SHOWN_PIPELINES.map((key) => {
        const { score, status, scored, evaluated } = dimensions[key];
        return (
          <Paper
            key={key}
            withBorder
            className={`${classes.stat} ${own.card}`}
            role="group"
            aria-label={PIPELINE_NAMES[key]}
          >
            <Text size="xs" c="dimmed" fw={550}>
              {PIPELINE_NAMES[key]}
            </Text>
            <div className={classes.statValue}>{formatPercent(score)}</div>
            <Meter share={score} status={status} />
            <Group gap={6} my={8}>
              <HealthBadge status={status} />
              {key === "knowledge" && evaluated > 0 && (
                <Text size="xs" fw={600}>
                  {plural(dimensions.knowledge.gaps, "gap")}
                </Text>
              )}
            </Group>
            <div>
              <Text size="xs" c="dimmed" mb={4}>
                {plural(scored, "conversation")}
              </Text>
              <Text size="xs">{advice(key, dimensions, isLow)}</Text>
            </div>
          </Paper>
        );
      })}
    </StatGrid>
  );
}
