import type { ReactNode } from "react";
import { getCaseHistory } from "../../../api/suites.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Time } from "../../ui/time.tsx";
import { runPath } from "./paths.ts";
import { ResultList } from "./result-list.tsx";

export function History({ params }: { params: { id: string; caseId: string } }): ReactNode {
  const list = usePagedApi(getCaseHistory, { params, query: { limit: 20 } });
  return (
    <Section title="History" description="It follows the case through a change of name.">
      <ResultList
        label="History"
        bare
        list={list}
        by="runId"
        first={{ header: "Ran", width: 130, cell: ({ finishedAt }) => <Time value={finishedAt} /> }}
        empty="The case has not run yet."
        link={({ runId }) => <AppLink to={runPath(runId)}>Open the run</AppLink>}
      />
    </Section>
  );
}
