import type { ReactNode } from "react";
import type { Overview } from "../../../api/overview.ts";
import { useSession } from "../../api/session.tsx";
import { formatDayRange, plural } from "../../ui/format.ts";
import { Section } from "../../ui/section.tsx";
import { type Series, TrendChart } from "../../ui/trend-chart.tsx";
import { useGo } from "../../ui/url.ts";
import { useMarkers } from "../changes/use-markers.ts";
import { isListed, type View } from "./view.tsx";

type Day = Overview["days"][number];

const RULES: Series<Day> = {
  label: "Rules score",
  value: (day) => day.rulesMean,
  note: (day) => plural(day.rulesCount, "answer"),
};
const EVALUATORS: Series<Day> = {
  label: "Evaluator score",
  value: (day) => day.estimate?.mean,
  note: (day) => plural(day.evaluatorCount, "score"),
};

export function ScoreTrend({ overview, filters }: View): ReactNode {
  const go = useGo();
  const markers = useMarkers(filters);
  const linked = useSession().can("read") && isListed(filters);
  const { range, days, evaluatorCount } = overview;
  const openDay = (day: string): void => go("/answers", { ...filters, days: null, from: day, to: day });
  return (
    <Section
      title="Score by day"
      description={`${formatDayRange(range)}, ${range.timeZone}.${linked ? " Click a day for its answers." : ""}`}
    >
      <TrendChart
        label="Score by day"
        points={days}
        range={range}
        series={evaluatorCount > 0 ? [RULES, EVALUATORS] : [RULES]}
        max={100}
        markers={markers}
        onSelectDay={linked ? openDay : undefined}
      />
    </Section>
  );
}
