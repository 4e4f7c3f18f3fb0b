import { Button, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { drawGrades, getEvaluator, getTrust, type TrustView } from "../../../api/evaluators.ts";
import { GRADES } from "../../../core/evaluators/scale.ts";
import { useApi, useApiMutation } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { AnswerDrawer } from "../../ui/answer-drawer.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatFraction, formatPercent, formatScore, plural } from "../../ui/format.ts";
import { stepsIn } from "../../ui/item-drawer.tsx";
import { Key, PageHeader } from "../../ui/page-header.tsx";
import { Section } from "../../ui/section.tsx";
import { StatCard, StatGrid } from "../../ui/stat-card.tsx";
import { EmptyState, Loaded } from "../../ui/states.tsx";
import { useGo, usePathParam, useUrlParam } from "../../ui/url.ts";
import { evaluatorPath, formatInterval } from "./shared.ts";

const BATCH_SIZE = 30;

const DISAGREEMENTS: Column<TrustView["disagreements"][number]>[] = [
  { header: "Reviewer", width: 76, cell: ({ grade }) => <b>{grade}</b> },
  { header: "Judge", width: 56, cell: ({ judgeGrade }) => <b>{judgeGrade}</b> },
  {
    header: "Question and the judge’s reason",
    cell: ({ question, answerId, reason }) => (
      <>
        <Text truncate>{question || answerId}</Text>
        <Text size="xs" c="dimmed" lineClamp={2}>
          {reason}
        </Text>
      </>
    ),
  },
];

function Confusion({ table }: { table: number[][] }): ReactNode {
  return (
    <Table aria-label="Confusion table" layout="fixed" ta="center" withColumnBorders>
      <Table.Thead>
        <Table.Tr>
          <Table.Th w={96} fz="xs">
            Judge gave →
          </Table.Th>
          {GRADES.map((grade) => (
            <Table.Th key={grade} scope="col" ta="center">
              {grade}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {GRADES.map((given) => (
          <Table.Tr key={given}>
            <Table.Th scope="row" fz="xs">
              Reviewer gave {given}
            </Table.Th>
            {GRADES.map((judged) => {
              const count = table[given - 1]?.[judged - 1] ?? 0;
              return (
                <Table.Td key={judged} fw={count ? 650 : 300} bg={given === judged ? "var(--app-selected)" : undefined}>
                  {count}
                </Table.Td>
              );
            })}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

function Results({ trust }: { trust: TrustView }): ReactNode {
  const { agreement, agreementWithinOne, kappa, judgeMean, correctedMean, scored, graded, disagreements } = trust;
  const [openId, open] = useUrlParam("answer");
  const data = disagreements.map(({ answerId }) => ({ id: answerId }));
  return (
    <>
      <StatGrid>
        <StatCard
          label="Corrected mean"
          value={correctedMean && formatScore(correctedMean.mean)}
          suffix={formatInterval(correctedMean)}
          basis={`From ${plural(graded, "grade")}, with a 95% interval`}
        />
        <StatCard
          label="The judge’s mean"
          value={judgeMean && formatScore(judgeMean.mean)}
          suffix={formatInterval(judgeMean)}
          basis={`From ${plural(scored, "score")}`}
        />
        <StatCard
          label="Agreement"
          value={formatPercent(agreement)}
          basis={`${formatPercent(agreementWithinOne)} within one grade`}
        />
        <StatCard
          label="Cohen’s kappa"
          value={kappa === null ? null : formatFraction(kappa)}
          basis={kappa === null ? "All grades are the same." : "0 is chance, 1 is full agreement"}
        />
      </StatGrid>
      <div
        style={{ display: "grid", gridTemplateColumns: "minmax(0, 2fr) minmax(0, 3fr)", gap: 16, alignItems: "start" }}
      >
        <Section title="Confusion table" description="They agree along the diagonal.">
          <Confusion table={trust.confusion} />
        </Section>
        <Section title="The worst disagreements" description="They show what the rubric leaves unclear.">
          {disagreements.length === 0 ? (
            <Text c="dimmed">There are none.</Text>
          ) : (
            <DataTable
              bare
              label="The worst disagreements"
              columns={DISAGREEMENTS}
              rows={disagreements}
              rowKey={({ answerId }) => answerId}
              onOpen={({ answerId }) => open(answerId)}
              selected={openId}
            />
          )}
        </Section>
      </div>
      <AnswerDrawer
        id={openId}
        onClose={() => open(undefined)}
        {...stepsIn({ data, hasMore: false, loadMore: async () => data }, openId, open)}
      />
    </>
  );
}

function Conclusion({ name, trust }: { name: string; trust: TrustView }): ReactNode {
  const { graded, agreement, judgeMean, correctedMean, version } = trust;
  if (!correctedMean) return `Nobody has graded what version ${version} of ${name} scored.`;
  return (
    <>
      Reviewers gave the same grade as {name} to <Key>{formatPercent(agreement)}</Key> of {plural(graded, "answer")}.
      Corrected by their grades, its mean of {formatScore(judgeMean?.mean)} is{" "}
      <Key>{formatScore(correctedMean.mean)}</Key>.{graded < BATCH_SIZE && " So few grades give only a rough idea."}
    </>
  );
}

export default function TrustPage(): ReactNode {
  const params = { id: usePathParam("id") };
  const name = useApi(getEvaluator, { params }).data?.name;
  const query = useApi(getTrust, { params });
  const go = useGo();
  const toGrading = (): void => go(evaluatorPath(params.id, "grade"));
  const draw = useApiMutation(drawGrades, { onSuccess: toGrading });
  const trust = query.data;
  const { can, project } = useSession();
  const grade = can("review") && trust && trust.scored > trust.graded && (
    <Button
      size="xs"
      loading={draw.isPending}
      onClick={trust.ungraded > 0 ? toGrading : () => draw.mutate({ params, body: { size: BATCH_SIZE } })}
    >
      {trust.ungraded > 0 ? `Go on grading (${trust.ungraded} left)` : "Grade a random batch"}
    </Button>
  );
  return (
    <>
      <PageHeader
        title="Can I trust this judge?"
        parent={{ label: "Evaluators", to: "/evaluators" }}
        actions={trust?.graded ? grade : undefined}
      >
        {name && trust ? <Conclusion name={name} trust={trust} /> : "\u00a0"}
        {project?.demo && " The demo’s scores and grades are generated."}
      </PageHeader>
      <Loaded query={query}>
        {(loaded) =>
          loaded.graded > 0 ? (
            <Results trust={loaded} />
          ) : (
            <EmptyState title="No grades yet" actions={grade}>
              {loaded.scored > 0
                ? `Grade up to ${BATCH_SIZE} randomly drawn answers from 1 to 5, without seeing the judge’s score.`
                : "This version has scored nothing yet. Wait for new answers, or score past ones."}
            </EmptyState>
          )
        }
      </Loaded>
    </>
  );
}
