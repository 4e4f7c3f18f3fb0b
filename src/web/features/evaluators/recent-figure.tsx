import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ListedEvaluator } from "../../../api/evaluators.ts";
import { getMetric } from "../../../api/metrics.ts";
import { useApi } from "../../api/hooks.ts";
import { Dash, StatusBadge } from "../../ui/badges.tsx";
import { formatCount, formatPercent, formatScore, plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";
import { useCanOpen } from "../../ui/slot.tsx";

function Figure({ evaluator: { id, output, target, estimate, scored } }: { evaluator: ListedEvaluator }): ReactNode {
  const labelled = output === "label" && scored > 0;
  const label = useApi(getMetric, { params: { id } }, { enabled: labelled }).data?.labels[0];
  if (label && label.share !== null) {
    return (
      <Text truncate>
        <b>{formatPercent(label.share)}</b> {label.label}
      </Text>
    );
  }
  if (!estimate) {
    const why = scored > 0 ? "No random sample of these days was judged." : `It has scored no ${target} of these days.`;
    return <Dash why={why} />;
  }
  const format = output === "grade" ? formatScore : formatPercent;
  return (
    <>
      <b>{format(estimate.mean)}</b>
      {output === "pass_fail" && " pass"}{" "}
      <Text span size="xs" c="dimmed">
        {estimate.low !== null && `${format(estimate.low)}–${format(estimate.high)}`}
      </Text>
    </>
  );
}

/** An evaluator's mean, pass rate or commonest label, with what it rests on. */
export function RecentFigure({ evaluator }: { evaluator: ListedEvaluator }): ReactNode {
  const { id, scored, pending, failed } = evaluator;
  const scores = plural(scored, "score");
  const linked = useCanOpen("/metrics/$id") && scored > 0;
  return (
    <>
      <Figure evaluator={evaluator} />
      <Text size="xs" c="dimmed">
        {linked ? (
          <AppLink to={`/metrics/${encodeURIComponent(id)}`} size="xs" underline="always">
            {scores}
          </AppLink>
        ) : (
          scores
        )}
        {pending > 0 && `, ${formatCount(pending)} pending`}
      </Text>
      {failed > 0 && <StatusBadge tone="warning">{formatCount(failed)} failed</StatusBadge>}
    </>
  );
}
