import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ResponseOf } from "../../../api/endpoint.ts";
import { type ListedRule, listUnscored } from "../../../api/rules.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { conversationPath } from "../../ui/url.ts";

const COLUMNS: Column<ResponseOf<typeof listUnscored>["items"][number]>[] = [
  {
    header: "Where",
    width: "40%",
    cell: ({ conversationId, turn }) => (
      <AppLink to={conversationPath(conversationId)} query={{ turn }} truncate display="block">
        {turn !== null && `Turn ${turn} of `}
        {conversationId}
      </AppLink>
    ),
  },
  { header: "Reason", cell: ({ reason }) => <Text style={{ overflowWrap: "anywhere" }}>{reason}</Text> },
];

export function Unscored({ rule: { id } }: { rule: ListedRule }): ReactNode {
  const list = usePagedApi(listUnscored, { params: { id }, query: { limit: 10 } });
  return (
    <Section title="Unscored" description="These count neither as kept nor as broken. Personal chats are not listed.">
      <Loaded query={list}>
        {(rows) =>
          rows.length > 0 && (
            <DataTable
              label="Unscored so far"
              columns={COLUMNS}
              rows={rows}
              rowKey={(row) => `${row.conversationId}:${row.turn}`}
              paging={list}
              bare
            />
          )
        }
      </Loaded>
    </Section>
  );
}
