import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { listWaitingScores } from "../../../api/scores.ts";
import { useApi, usePagedApi } from "../../api/hooks.ts";
import { DataTable } from "../../ui/data-table.tsx";
import { plural } from "../../ui/format.ts";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";

const SUBJECTS = {
  conversationId: "Conversation",
  answerId: "Answer",
  messageId: "Message",
  traceId: "Trace",
} as const;
const POLL_MS = 10_000;

export function WaitingScores(): ReactNode {
  const list = usePagedApi(listWaitingScores, {}, { poll: POLL_MS });
  const total = useApi(listWaitingScores, { query: { limit: 1 } }, { poll: POLL_MS }).data?.total;
  return (
    <Section
      title={total ? `${plural(total, "score")} waiting` : "Waiting scores"}
      description="A score that comes before its conversation or answer waits for it, and is dropped when it expires. If one stays here, check its id."
    >
      <Loaded query={list}>
        {(rows) =>
          rows.length === 0 ? (
            <Text c="dimmed">No score is waiting.</Text>
          ) : (
            <DataTable
              bare
              label="Waiting scores"
              rows={rows}
              rowKey={({ idField, id, name }) => `${idField} ${name} ${id}`}
              paging={list}
              columns={[
                {
                  header: "Waits for",
                  cell: ({ idField, id }) => (
                    <Text style={{ overflowWrap: "anywhere" }}>{`${SUBJECTS[idField]} ${id}`}</Text>
                  ),
                },
                { header: "Metric", width: "18%", cell: ({ name }) => name },
                {
                  header: "Value",
                  width: "14%",
                  cell: ({ value }) => (value === true ? "Yes" : value === false ? "No" : value),
                },
                { header: "Received", width: 160, cell: ({ receivedAt }) => <Time value={receivedAt} /> },
                { header: "Expires", width: 160, cell: ({ expiresAt }) => <Time value={expiresAt} /> },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
