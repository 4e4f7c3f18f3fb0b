import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { getCaseHistory, type RunResult } from "../../../api/suites.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { ItemDrawer, stepsIn } from "../../ui/item-drawer.tsx";
import { AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { useUrlParam } from "../../ui/url.ts";
import { runPath } from "./paths.ts";
import { RESULT_COLUMNS, ResultView } from "./result-view.tsx";

const COLUMNS: Column<RunResult>[] = [
  { header: "Ran", width: 130, cell: ({ finishedAt }) => <Time value={finishedAt} /> },
  ...RESULT_COLUMNS,
];

export function History({ params }: { params: { id: string; caseId: string } }): ReactNode {
  const list = usePagedApi(getCaseHistory, { params, query: { limit: 20 } });
  const [runId, open] = useUrlParam("run");
  const current = list.data?.find((result) => result.runId === runId);
  const withIds = (results?: RunResult[]): { id: string }[] => results?.map((result) => ({ id: result.runId })) ?? [];
  const steps = { ...list, data: withIds(list.data), loadMore: () => list.loadMore().then(withIds) };
  return (
    <Section title="History" description="It follows the case through a change of name.">
      <Loaded query={list}>
        {(rows) =>
          rows.length === 0 ? (
            <Text c="dimmed">The case has not run yet.</Text>
          ) : (
            <DataTable
              label="History"
              bare
              columns={COLUMNS}
              rows={rows}
              rowKey={(result) => result.runId}
              onOpen={(result) => open(result.runId)}
              selected={runId}
              paging={list}
            />
          )
        }
      </Loaded>
      <ItemDrawer
        opened={Boolean(current)}
        title={current?.name ?? "Result"}
        onClose={() => open(undefined)}
        {...stepsIn(steps, runId, open)}
      >
        {current && (
          <ResultView result={current} actions={<AppLink to={runPath(current.runId)}>Open the run</AppLink>} />
        )}
      </ItemDrawer>
    </Section>
  );
}
