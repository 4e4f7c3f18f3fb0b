import { Button, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type Agent, listAgents, rescoreAnswers } from "../../../api/agents.ts";
import { useApiMutation, usePagedApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { ConfirmButton } from "../../ui/confirm.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { ItemDrawer, stepsIn } from "../../ui/item-drawer.tsx";
import { NoConversations } from "../../ui/no-conversations.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useUrlParam } from "../../ui/url.ts";
import { AgentForm } from "./agent-form.tsx";

const toolNames = (tools: { tool: string }[]): string => tools.map(({ tool }) => tool).join(", ") || "Found by name";

const COLUMNS: Column<Agent>[] = [
  { header: "Agent", cell: ({ name }) => <Text fw={600}>{name}</Text> },
  {
    header: "Answer format",
    cell: ({ answerFormat }) => (typeof answerFormat === "string" ? answerFormat : "JSON Schema"),
  },
  { header: "SQL dialect", cell: ({ sqlDialect }) => sqlDialect ?? "Any" },
  { header: "Query tools", cell: ({ queryTools }) => toolNames(queryTools) },
  { header: "Handoff tools", cell: ({ handoffTools }) => toolNames(handoffTools) },
];

function Rescore({ agent }: { agent?: string }): ReactNode {
  const rescore = useApiMutation(rescoreAnswers, { success: "Rescoring has started. Figures change as it goes." });
  return (
    <ConfirmButton
      size="xs"
      title={`Rescore the past answers of ${agent ?? "all agents"}?`}
      message="The rules run again with the saved settings and replace the earlier rules scores. No model is called."
      confirmLabel="Rescore"
      onConfirm={() => rescore.mutateAsync({ body: { agent } })}
    >
      Rescore past answers
    </ConfirmButton>
  );
}

export default function AgentsTab(): ReactNode {
  const editable = useSession().can("manage");
  const list = usePagedApi(listAgents, { query: { limit: 200 } });
  const [name, open] = useUrlParam("agent");
  const agents = list.data?.map((agent) => ({ ...agent, id: agent.name }));
  const current = agents?.find((agent) => agent.name === name);
  const edit: Column<Agent> = {
    header: "Settings",
    hideHeader: true,
    align: "right",
    cell: (agent) => (
      <Button variant="default" size="compact-xs" onClick={() => open(agent.name)}>
        {editable ? "Edit" : "View"}
      </Button>
    ),
  };
  return (
    <Loaded query={list}>
      {(rows) =>
        rows.length === 0 ? (
          <NoConversations />
        ) : (
          <>
            <Group justify="space-between">
              <Text c="dimmed">How the rules read each agent’s answers. A change applies to answers from now on.</Text>
              {editable && <Rescore />}
            </Group>
            <DataTable
              label="Agents"
              columns={[...COLUMNS, edit]}
              rows={rows}
              rowKey={(agent) => agent.name}
              onOpen={(agent) => open(agent.name)}
              selected={name}
              paging={list}
            />
            <ItemDrawer
              opened={Boolean(current)}
              title={current?.name ?? "Agent"}
              onClose={() => open(undefined)}
              {...stepsIn({ data: agents, hasMore: false, loadMore: async () => [] }, name, open)}
            >
              {current && <AgentForm key={current.name} agent={current} />}
              {current && editable && (
                <Section title="Past answers" description="They keep their scores until you rescore them. Save first.">
                  <Rescore agent={current.name} />
                </Section>
              )}
            </ItemDrawer>
          </>
        )
      }
    </Loaded>
  );
}
