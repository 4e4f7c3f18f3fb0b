import { Button, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ResponseOf } from "../../../api/endpoint.ts";
import { getWork, listFailedWork, retryWork } from "../../../api/work.ts";
import { useApi, useApiMutation, usePagedApi } from "../../api/hooks.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCount, formatDuration, plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { StatCard, StatGrid } from "../../ui/stat-card.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { conversationPath } from "../../ui/url.ts";
import { overBudgetSentence } from "./budget-wording.ts";
import OverBudgetSection from "./over-budget.tsx";

type Work = ResponseOf<typeof getWork>;
type FailedJob = ResponseOf<typeof listFailedWork>["items"][number];

const REFRESH_MS = 3000;

const wrapped = (text: string): ReactNode => <span style={{ overflowWrap: "anywhere" }}>{text}</span>;

function JobName({ job: { kind, key, judge, conversationId, answerId } }: { job: FailedJob }): ReactNode {
  if (conversationId === null) return wrapped(`${kind} (${key})`);
  return (
    <span style={{ overflowWrap: "anywhere" }}>
      {judge ?? "A deleted evaluator"} on{" "}
      <AppLink
        to={conversationPath(conversationId)}
        query={answerId ? { answer: answerId } : undefined}
        underline="always"
      >
        {answerId ?? conversationId}
      </AppLink>
    </span>
  );
}

const COLUMNS: Column<FailedJob>[] = [
  { header: "Failed", width: 130, cell: (job) => <Time value={job.failedAt} /> },
  { header: "Job", width: "30%", cell: (job) => <JobName job={job} /> },
  { header: "Error", cell: (job) => wrapped(job.error) },
];

function conclusion(work: Work): string {
  const { pending, failed } = work;
  const overBudget = overBudgetSentence(work);
  if (failed > 0)
    return `${plural(failed, "job has", "jobs have")} failed and will not run again until you retry. ${overBudget}`;
  if (pending > 0) return `${plural(pending, "job is", "jobs are")} under way, and none has failed. ${overBudget}`;
  return overBudget || "All background work that is due is done.";
}

export default function WorkTab(): ReactNode {
  return (
    <Loaded query={useApi(getWork, {}, { poll: REFRESH_MS })}>
      {(work) => (
        <Stack>
          <Text>{conclusion(work)}</Text>
          <StatGrid>
            <StatCard label="Pending" value={formatCount(work.pending)} basis="Due, running or being retried" />
            <StatCard
              label="Longest wait"
              value={work.oldestSeconds === null ? null : formatDuration(work.oldestSeconds * 1000)}
              basis={work.oldestSeconds === null ? "Nothing is pending" : "Of the oldest pending job"}
            />
            <StatCard
              label="Scheduled"
              value={formatCount(work.scheduled)}
              basis="Waiting for their time, or for the budget"
            />
            <StatCard label="Failed" value={formatCount(work.failed)} basis="Kept until they are retried" />
          </StatGrid>
          {work.failed > 0 && <FailedJobs />}
          <OverBudgetSection />
        </Stack>
      )}
    </Loaded>
  );
}

function FailedJobs(): ReactNode {
  const jobs = usePagedApi(listFailedWork, {}, { poll: REFRESH_MS });
  const retry = useApiMutation(retryWork, { success: "The failed jobs will run again." });
  return (
    <Section
      title="Failed jobs"
      description="Mend the cause that each error names, then retry."
      actions={
        <Button size="xs" loading={retry.isPending} onClick={() => retry.mutate({})}>
          Retry all
        </Button>
      }
    >
      <Loaded query={jobs}>
        {(rows) => (
          <DataTable
            bare
            label="Failed jobs"
            columns={COLUMNS}
            rows={rows}
            rowKey={(job) => `${job.kind} ${job.key}`}
            paging={jobs}
          />
        )}
      </Loaded>
    </Section>
  );
}
