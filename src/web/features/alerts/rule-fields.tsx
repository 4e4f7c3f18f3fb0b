import { Autocomplete, NativeSelect, NumberInput, SimpleGrid, Textarea } from "@mantine/core";
import type { ReactNode } from "react";
import { getFilters } from "../../../api/overview.ts";
import {
  ALERT_METRICS,
  type AlertMetric,
  type Anomaly,
  type Definition,
  METRIC_FACTS,
} from "../../../core/alerts/rule.ts";
import { minutesText } from "../../../core/alerts/wording.ts";
import { PIPELINE_KEYS, type PipelineKey } from "../../../core/pipelines/types.ts";
import { useApi } from "../../api/hooks.ts";
import { useSettings } from "../../api/settings.ts";
import { usualRule } from "./draft.ts";

const WINDOWS = [5, 15, 30, 60, 120, 360, 720, 1440];
const INTERVALS = [1, 5, 15, 30, 60, 360, 1440];
const NAMES: Partial<Record<AlertMetric, string>> = { no_traffic: "No traffic (number of answers)", sql: "SQL" };
const USUAL_LIMITS: Partial<Record<AlertMetric, number>> = { rules: 80, evaluators: 70, pipeline: 0.7, sql: 0.7 };
const TRIGGERS = [
  { value: "anomaly below", label: "Unusually low" },
  { value: "anomaly above", label: "Unusually high" },
  { value: "anomaly both", label: "Unusual either way" },
  { value: "threshold below", label: "Below a limit" },
  { value: "threshold above", label: "Above a limit" },
];
const METHODS = [
  { value: "mad", label: "Median and MAD" },
  { value: "ewma", label: "EWMA" },
];

interface FieldsProps {
  rule: Definition;
  onChange: (rule: Definition) => void;
}

function Amount(props: {
  label: string;
  value: number;
  onChange: (value: number) => void;
  min?: number;
  max?: number;
  whole?: boolean;
}): ReactNode {
  const { onChange, whole, value, ...rest } = props;
  const change = (typed: string | number): void => {
    if (typed !== "" && Number.isFinite(Number(typed))) onChange(Number(typed));
  };
  return (
    <NumberInput
      {...rest}
      required
      withAsterisk={false}
      hideControls
      allowDecimal={!whole}
      defaultValue={value}
      onChange={change}
    />
  );
}

function Minutes(props: {
  label: string;
  value: number;
  choices: number[];
  onChange: (minutes: number) => void;
}): ReactNode {
  const { label, value, choices, onChange } = props;
  const data = [...new Set([...choices, value])]
    .sort((a, b) => a - b)
    .map((each) => ({ value: `${each}`, label: minutesText(each) }));
  return (
    <NativeSelect label={label} data={data} value={value} onChange={({ target }) => onChange(Number(target.value))} />
  );
}

function ConditionFields({ rule, onChange }: FieldsProps): ReactNode {
  const { condition, metric } = rule;
  const { unit, threshold, minDeviation } = METRIC_FACTS[metric];
  const set = (changes: object): void => onChange({ ...rule, condition: { ...condition, ...changes } });
  const choose = (trigger: string): void => {
    const [type, direction] = trigger.split(" ") as [string, "below" | "above"];
    const value = threshold ?? USUAL_LIMITS[metric] ?? 10;
    const anomaly: Anomaly = { type: "anomaly", direction, method: "mad", days: 7, deviations: 3, minDeviation };
    if (type === condition.type) set({ direction });
    else onChange({ ...rule, condition: type === "anomaly" ? anomaly : { type: "threshold", direction, value } });
  };
  const inUnit = unit && ` (${unit})`;
  return (
    <SimpleGrid cols={3} spacing="sm" key={condition.type}>
      <NativeSelect
        label="Fire when it is"
        data={TRIGGERS.filter(({ value }) => metric !== "budget" || value.startsWith("threshold"))}
        value={`${condition.type} ${condition.direction}`}
        onChange={({ target }) => choose(target.value)}
      />
      {condition.type === "threshold" ? (
        <Amount label={`Limit${inUnit}`} value={condition.value} onChange={(value) => set({ value })} />
      ) : (
        <>
          <Amount
            label="Deviations"
            min={0.1}
            max={100}
            value={condition.deviations}
            onChange={(deviations) => set({ deviations })}
          />
          <Amount
            label={`Smallest deviation${inUnit}`}
            min={0}
            value={condition.minDeviation}
            onChange={(least) => set({ minDeviation: least })}
          />
          <NativeSelect
            label="Usual value by"
            data={METHODS}
            value={condition.method}
            onChange={({ target }) => set({ method: target.value })}
          />
          <Amount
            label="Days of history"
            whole
            min={1}
            max={30}
            value={condition.days}
            onChange={(days) => set({ days })}
          />
        </>
      )}
      <Amount
        label="Checks in a row"
        whole
        min={1}
        max={100}
        value={rule.consecutive}
        onChange={(consecutive) => onChange({ ...rule, consecutive })}
      />
    </SimpleGrid>
  );
}

export function RuleFields({ rule, onChange }: FieldsProps): ReactNode {
  const { idleMinutes } = useSettings().pipelines;
  const seen = useApi(getFilters).data;
  const { metric, windowMinutes, everyMinutes } = rule;
  const set = (changes: Partial<Definition>): void => onChange({ ...rule, ...changes });
  const setWindow = (minutes: number): void =>
    set({ windowMinutes: minutes, everyMinutes: everyMinutes <= minutes ? everyMinutes : 1 });
  const { sample } = METRIC_FACTS[metric];
  const scope = (field: "agent" | "environment", label: string, data: string[] = []): ReactNode => (
    <Autocomplete
      label={label}
      placeholder="All"
      data={data}
      limit={50}
      disabled={metric === "budget"}
      value={rule[field] ?? ""}
      onChange={(value) => set({ [field]: value || null })}
    />
  );
  return (
    <>
      <SimpleGrid cols={3} spacing="sm">
        <NativeSelect
          label="Watch"
          data={ALERT_METRICS.map((value) => ({ value, label: NAMES[value] ?? METRIC_FACTS[value].label }))}
          value={metric}
          onChange={({ target }) => onChange(usualRule(target.value as AlertMetric, idleMinutes, rule))}
        />
        {scope("agent", "Agent", seen?.agents)}
        {scope("environment", "Environment", seen?.environments)}
      </SimpleGrid>
      {rule.pipeline && (
        <NativeSelect
          label="Pipeline"
          description="Scored from 0 to 1."
          data={PIPELINE_KEYS}
          value={rule.pipeline}
          onChange={({ target }) => set({ pipeline: target.value as PipelineKey })}
        />
      )}
      {rule.sql !== null && (
        <Textarea
          label="Query"
          description="It sees the window’s rows, and returns one row with a column named value, and optionally samples."
          {...{ autosize: true, minRows: 3, maxRows: 12, spellCheck: false }}
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
          value={rule.sql}
          onChange={({ target }) => set({ sql: target.value })}
        />
      )}
      <ConditionFields key={metric} rule={rule} onChange={onChange} />
      <SimpleGrid cols={4} spacing="sm" key={`window ${metric}`}>
        {metric !== "budget" && <Minutes label="Window" value={windowMinutes} choices={WINDOWS} onChange={setWindow} />}
        <Minutes
          label="Check every"
          value={everyMinutes}
          choices={INTERVALS.filter((each) => each <= windowMinutes)}
          onChange={(minutes) => set({ everyMinutes: minutes })}
        />
        {metric !== "budget" && (
          <Amount
            label="Delay (minutes)"
            whole
            min={0}
            max={1440}
            value={rule.delayMinutes}
            onChange={(delayMinutes) => set({ delayMinutes })}
          />
        )}
        {(sample ?? metric === "sql") && (
          <Amount
            label={`Fewest ${sample ?? "sample"}s`}
            whole
            min={1}
            value={rule.minSamples}
            onChange={(minSamples) => set({ minSamples })}
          />
        )}
      </SimpleGrid>
    </>
  );
}
