import { Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { EvaluatorView } from "../../../api/evaluators.ts";
import type { TrustView } from "../../../api/grades.ts";
import { AGAINST_GRADES } from "../../../core/grades/values.ts";
import { valueText } from "../../../core/grades/wording.ts";
import type { Estimate } from "../../../core/stats/cluster-mean.ts";
import type { Column } from "../../ui/data-table.tsx";
import { formatCount, formatFraction, formatPercent, formatScore } from "../../ui/format.ts";
import { Section } from "../../ui/section.tsx";
import { StatCard, StatGrid } from "../../ui/stat-card.tsx";
import { CaseTable, kappaInterval } from "./shared.tsx";

const SIDE_BY_SIDE = {
  display: "grid",
  gridTemplateColumns: "minmax(0, 2fr) minmax(0, 3fr)",
  gap: 16,
  alignItems: "start",
};

interface Props {
  trust: TrustView;
  output: EvaluatorView["output"];
}

function Confusion({ trust, giver }: { trust: TrustView; giver: string }): ReactNode {
  const { confusion, categories } = trust;
  const isUsed = (place: number): boolean =>
    confusion.some((row, at) => row[place] || (at === place && row.some(Boolean)));
  const shown = [...categories.entries()].filter(([place]) => categories.length <= 5 || isUsed(place));
  return (
    <Table.ScrollContainer minWidth={110 + 44 * shown.length} type="native" tabIndex={0}>
      <Table aria-label="Confusion table" ta="center" withColumnBorders>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={110} fz="xs">
              Judge gave →
            </Table.Th>
            {shown.map(([place, category]) => (
              <Table.Th key={place} scope="col" ta="center">
                {valueText(category)}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {shown.map(([given, category]) => (
            <Table.Tr key={given}>
              <Table.Th scope="row" fz="xs">
                {giver} gave {valueText(category)}
              </Table.Th>
              {shown.map(([judged]) => {
                const count = confusion[given]?.[judged] ?? 0;
                return (
                  <Table.Td
                    key={judged}
                    fw={count ? 650 : 300}
                    bg={given === judged ? "var(--app-selected)" : undefined}
                  >
                    {count}
                  </Table.Td>
                );
              })}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

function Means({ trust, output }: Props): ReactNode {
  const { judgeMean, correctedMean, correctedBy, sampled, scored } = trust;
  const [name, format] = output === "grade" ? ["mean", formatScore] : ["pass rate", formatPercent];
  const figures = (estimate: Estimate | null): { value: string | null; suffix: string } => ({
    value: estimate && format(estimate.mean),
    suffix: estimate && estimate.low !== null ? `${format(estimate.low)}–${format(estimate.high)}` : "",
  });
  const basis = {
    random_sample: `By a random sample of ${formatCount(sampled)}`,
    everything: `By all ${formatCount(sampled)}`,
  };
  return (
    <>
      <StatCard
        label={`The judge’s ${name}`}
        {...figures(judgeMean)}
        basis={
          correctedBy === "random_sample" ? "Of what the sample was drawn from" : `Of ${formatCount(scored)} scored`
        }
      />
      <StatCard
        label={`Corrected ${name}`}
        {...figures(correctedMean)}
        basis={correctedBy ? `${basis[correctedBy]}, with a 95% interval` : "It needs a random sample"}
      />
    </>
  );
}

export function Figures({ trust, output }: Props): ReactNode {
  const { agreement, agreementWithinOne, kappa, compared, reading } = trust;
  return (
    <>
      <StatGrid columns={output === "label" ? 2 : 4}>
        <StatCard
          label="Cohen’s kappa"
          value={kappa === null ? null : formatFraction(kappa)}
          suffix={kappaInterval(trust)}
          basis={kappa === null ? "All values are the same." : "0 is chance, 1 is full agreement"}
        />
        <StatCard
          label="Agreement"
          value={formatPercent(agreement)}
          basis={`Of ${formatCount(compared)}${agreementWithinOne === null ? "" : `; ${formatPercent(agreementWithinOne)} within one grade`}`}
        />
        {output !== "label" && <Means trust={trust} output={output} />}
      </StatGrid>
      {reading && <Text c="dimmed">{reading}</Text>}
    </>
  );
}

export function Disagreements({ trust, output }: Props): ReactNode {
  const { against } = trust;
  const giver = against === AGAINST_GRADES ? "Reviewer" : against;
  const width = output === "label" ? 110 : 76;
  const columns: Column<TrustView["disagreements"][number]>[] = [
    { header: giver, width, cell: ({ grade }) => <b>{valueText(grade)}</b> },
    { header: "Judge", width, cell: ({ judgeGrade }) => <b>{valueText(judgeGrade)}</b> },
  ];
  return (
    <div style={SIDE_BY_SIDE}>
      <Section title="Confusion table" description="They agree along the diagonal.">
        <Confusion trust={trust} giver={giver} />
      </Section>
      <Section title="The worst disagreements" description="They show what the rubric leaves unclear.">
        <CaseTable label="The worst disagreements" columns={columns} rows={trust.disagreements} />
      </Section>
    </div>
  );
}
