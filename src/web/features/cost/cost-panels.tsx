import { Alert, List, SimpleGrid, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { FilterQuery } from "../../../api/common.ts";
import { type CostReport, getCost } from "../../../api/cost.ts";
import { useApi } from "../../api/hooks.ts";
import type { SlotProps } from "../../feature.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCount, formatDollars, plural } from "../../ui/format.ts";
import { SetPriceLink } from "../../ui/price.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { JudgesCostSection } from "./judges-cost.tsx";

const MODELS_SHOWN = 8;

function Unpriced({ unpriced }: CostReport): ReactNode {
  if (unpriced.length === 0) return null;
  return (
    <Alert color="yellow" title="Some answers have no cost, and these figures leave them out">
      <List size="sm">
        {unpriced.slice(0, MODELS_SHOWN).map(({ model, answers }) => (
          <List.Item key={model} style={{ overflowWrap: "anywhere" }}>
            {model === null ? (
              `No model is named for the tokens of ${plural(answers, "answer")}. Send the model with each answer.`
            ) : (
              <>
                <b>{model}</b> has no price ({plural(answers, "answer")}). <SetPriceLink model={model} />
              </>
            )}
          </List.Item>
        ))}
        {unpriced.length > MODELS_SHOWN && (
          <List.Item>And {plural(unpriced.length - MODELS_SHOWN, "more model")}.</List.Item>
        )}
      </List>
    </Alert>
  );
}

const COLUMNS: Column<CostReport["perSuccessByAgent"][number]>[] = [
  { header: "Agent", cell: ({ agent }) => agent },
  {
    header: "Succeeded",
    align: "right",
    cell: ({ successes, conversations }) => `${formatCount(successes)} of ${formatCount(conversations)}`,
  },
  { header: "Total", align: "right", cell: ({ total }) => formatDollars(total) },
  { header: "Per success", align: "right", cell: ({ dollars }) => <b>{formatDollars(dollars)}</b> },
];

function PerSuccess({ perSuccess, perSuccessByAgent }: CostReport): ReactNode {
  const { withOutcome, conversations, successes, dollars } = perSuccess;
  const leftOut =
    withOutcome > conversations ? ` Left out for want of a cost: ${formatCount(withOutcome - conversations)}.` : "";
  const figure =
    dollars === null
      ? "None succeeded."
      : `${formatDollars(dollars)} for each of ${plural(successes, "success", "successes")}, with the cost of the failures shared among them.`;
  return (
    <Section title="Cost of a successful conversation" description={conversations > 0 && figure + leftOut}>
      {conversations > 0 ? (
        <DataTable
          label="Cost of a successful conversation by agent"
          columns={COLUMNS}
          rows={perSuccessByAgent.filter((row) => row.conversations > 0)}
          rowKey={({ agent }) => agent}
          bare
        />
      ) : (
        <Text c="dimmed">
          {withOutcome > 0
            ? "No conversation that has an outcome has a known cost."
            : "No conversation of these days has an outcome. Send one with each conversation, or post it later."}
        </Text>
      )}
    </Section>
  );
}

function Panels({ filters }: { filters: FilterQuery }): ReactNode {
  return (
    <Loaded query={useApi(getCost, { query: filters })}>
      {(report) => (
        <>
          <Unpriced {...report} />
          <SimpleGrid cols={2} style={{ alignItems: "start" }}>
            <PerSuccess {...report} />
            <JudgesCostSection judges={report.judges} />
          </SimpleGrid>
        </>
      )}
    </Loaded>
  );
}

export default function CostPanels({ metric, filters }: SlotProps["metric"]): ReactNode {
  return metric.id === "cost" && <Panels filters={filters} />;
}
