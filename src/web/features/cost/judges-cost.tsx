import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { JudgesCost } from "../../../api/cost.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCompact, formatCount, formatDollars, plural } from "../../ui/format.ts";
import { PURPOSE_LABELS } from "../../ui/labels.ts";
import { SetPriceLink } from "../../ui/price.tsx";
import { Section } from "../../ui/section.tsx";

const COLUMNS: Column<JudgesCost["items"][number]>[] = [
  { header: "For", cell: ({ purpose }) => PURPOSE_LABELS[purpose] },
  { header: "Model", cell: ({ model }) => model ?? "Not recorded" },
  { header: "Calls", align: "right", cell: ({ calls }) => formatCount(calls) },
  { header: "Tokens", align: "right", cell: ({ tokens }) => formatCompact(tokens) },
  {
    header: "Cost",
    align: "right",
    cell: ({ model, dollars }) =>
      dollars === null ? (
        <>
          No price
          {model !== null && (
            <>
              . <SetPriceLink model={model} />
            </>
          )}
        </>
      ) : (
        formatDollars(dollars)
      ),
  },
];

function summaryOf({ dollars, unpricedCalls }: JudgesCost): string {
  if (unpricedCalls === 0) return dollars === null ? "" : `${formatDollars(dollars)} for the whole project.`;
  const unpriced = `${plural(unpricedCalls, "call")} without a price`;
  return dollars === null
    ? `The project made ${unpriced}.`
    : `${formatDollars(dollars)} for the whole project, and ${unpriced}.`;
}

export function JudgesCostSection({ judges }: { judges: JudgesCost }): ReactNode {
  return (
    <Section title="Cost of the judges" description={summaryOf(judges)}>
      {judges.items.length === 0 ? (
        <Text c="dimmed">No judge was called on these days.</Text>
      ) : (
        <DataTable
          label="Cost of the judges by purpose and model"
          columns={COLUMNS}
          rows={judges.items}
          rowKey={({ purpose, model, dollars }) => JSON.stringify([purpose, model, dollars === null])}
          bare
        />
      )}
    </Section>
  );
}
