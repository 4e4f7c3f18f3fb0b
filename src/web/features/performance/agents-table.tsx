import { Chip, Group, Table, Text, TextInput, Tooltip, UnstyledButton, VisuallyHidden } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { z } from "zod";
import { type AgentPerformance, FEW_CONVERSATIONS } from "../../../api/performance.ts";
import type { PipelineQuery } from "../../../api/pipelines.ts";
import { AGENT_METRICS } from "../../../core/pipelines/status.ts";
import { HEALTH_STATUSES } from "../../../core/pipelines/types.ts";
import { Dash } from "../../ui/badges.tsx";
import { formatCompact, formatCount, formatScore } from "../../ui/format.ts";
import { AnswersLink, AppLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import classes from "../../ui/ui.module.css";
import { useUrlQuery } from "../../ui/url.ts";
import { HealthBadge, STATUS_LABELS } from "../pipelines/health.tsx";
import { Change, formatMetric, METRICS, PIPELINE_OF, type ShownMetric } from "./metrics.tsx";

const SHOWN = [...AGENT_METRICS, "rulesScore"] as const;
const COLUMNS = ["name", "status", "conversations", ...SHOWN] as const;
type Column = (typeof COLUMNS)[number];
const HEADERS: Partial<Record<Column, string>> = { name: "Agent", status: "Status", conversations: "Conversations" };

const tableQuery = z.object({
  search: z.string(),
  status: z.enum(["critical", "warning"]),
  sort: z.enum(COLUMNS),
  order: z.enum(["ascending", "descending"]),
});

/** An agent without a value comes last in either order. */
function sorted(agents: AgentPerformance[], column: Column, descending: boolean): AgentPerformance[] {
  const sign = descending ? -1 : 1;
  if (column === "name") return agents.toSorted((a, b) => sign * a.name.localeCompare(b.name, "en", { numeric: true }));
  const value = (agent: AgentPerformance): number | null => {
    if (column !== "status") return agent[column];
    return agent.status === "no_data" ? null : HEALTH_STATUSES.indexOf(agent.status);
  };
  return agents.toSorted(
    (a, b) => Number(value(a) === null) - Number(value(b) === null) || sign * (Number(value(a)) - Number(value(b))),
  );
}

function MetricCell({
  agent,
  metric,
  filters,
}: {
  agent: AgentPerformance;
  metric: ShownMetric;
  filters: PipelineQuery;
}): ReactNode {
  const value = agent[metric];
  if (value === null) return <Dash why={METRICS[metric].missing} />;
  const text = formatMetric(metric, value);
  const status = metric === "rulesScore" ? "healthy" : agent.statuses[metric];
  const basis = metric === "rulesScore" ? agent.answers : agent.evaluated[PIPELINE_OF[metric]];
  return (
    <>
      {metric === "rulesScore" && (
        <AnswersLink query={{ days: filters.from ? null : 30, ...filters, agent: agent.name }}>{text}</AnswersLink>
      )}
      {metric !== "rulesScore" && status === "healthy" && text}
      {status !== "healthy" && (
        <HealthBadge status={status}>
          {text}
          <VisuallyHidden>, {STATUS_LABELS[status]}</VisuallyHidden>
        </HealthBadge>
      )}
      <Text size="xs" c="dimmed">
        {metric === "knowledgeGaps" && `${formatScore(agent.knowledgeGapRate)}% `}of {formatCompact(basis)}
      </Text>
      <Change metric={metric} figures={agent} />
    </>
  );
}

function Row({ agent, filters }: { agent: AgentPerformance; filters: PipelineQuery }): ReactNode {
  return (
    <Table.Tr style={{ verticalAlign: "top", whiteSpace: "nowrap" }}>
      <Table.Th scope="row" fw={550} miw={88} style={{ overflowWrap: "anywhere", whiteSpace: "normal" }}>
        <AppLink to="/monitor" query={{ ...filters, agent: agent.name }}>
          {agent.name}
        </AppLink>
      </Table.Th>
      <Table.Td>
        <HealthBadge status={agent.status} />
      </Table.Td>
      <Table.Td ta="right">
        {formatCount(agent.conversations)}
        {agent.few && (
          <Tooltip label={`Fewer than ${FEW_CONVERSATIONS}: one conversation can change its status.`}>
            <Text size="xs" c="yellow" tabIndex={0}>
              Few to go by
            </Text>
          </Tooltip>
        )}
      </Table.Td>
      {SHOWN.map((metric) => (
        <Table.Td key={metric} ta="right">
          <MetricCell agent={agent} metric={metric} filters={filters} />
        </Table.Td>
      ))}
    </Table.Tr>
  );
}

export function AgentsTable({ agents, filters }: { agents: AgentPerformance[]; filters: PipelineQuery }): ReactNode {
  const [{ status, sort = "status", order = "ascending", ...given }, setQuery] = useUrlQuery(tableQuery);
  // The URL follows a moment later, which would move the caret.
  const [search, setSearch] = useState(given.search ?? "");
  const matching = agents.filter((agent) => agent.name.toLowerCase().includes(search.trim().toLowerCase()));
  const rows = sorted(
    matching.filter((agent) => !status || agent.status === status),
    sort,
    order === "descending",
  );
  const Arrow = order === "ascending" ? IconArrowUp : IconArrowDown;
  const actions = (
    <>
      <Chip.Group
        value={status ?? "all"}
        onChange={(value) => setQuery({ status: value === "all" ? null : String(value) })}
      >
        <Group gap={6} role="radiogroup" aria-label="Status">
          {(["critical", "warning", "all"] as const).map((each) => (
            <Chip key={each} name="status" value={each} size="xs">
              {each === "all" ? "All" : STATUS_LABELS[each]}{" "}
              {matching.filter((agent) => each === "all" || agent.status === each).length}
            </Chip>
          ))}
        </Group>
      </Chip.Group>
      <TextInput
        type="search"
        size="xs"
        aria-label="Search agents"
        placeholder="Search agents"
        leftSection={<IconSearch size={14} />}
        value={search}
        onChange={({ currentTarget: { value } }) => {
          setSearch(value);
          setQuery({ search: value || null }, { replace: true });
        }}
      />
    </>
  );
  return (
    <Section
      title="By agent"
      description="An agent’s status is its worst metric’s. A conversation counts for every agent in it."
      actions={actions}
    >
      <div style={{ overflowX: "auto", position: "relative" }}>
        <Table aria-label="Agents" className={classes.table} verticalSpacing={7} horizontalSpacing={6}>
          <Table.Thead>
            <Table.Tr>
              {COLUMNS.map((column, index) => (
                <Table.Th
                  key={column}
                  scope="col"
                  ta={index > 1 ? "right" : undefined}
                  aria-sort={sort === column ? order : undefined}
                  style={{ whiteSpace: "normal", verticalAlign: "bottom" }}
                >
                  <UnstyledButton
                    fz="inherit"
                    fw="inherit"
                    ta="inherit"
                    onClick={() =>
                      setQuery({ sort: column, order: sort === column && order === "ascending" ? "descending" : null })
                    }
                  >
                    {HEADERS[column] ?? METRICS[column as ShownMetric].label}
                    {sort === column && <Arrow size={12} style={{ verticalAlign: -2, marginLeft: 2 }} aria-hidden />}
                  </UnstyledButton>
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((agent) => (
              <Row key={agent.name} agent={agent} filters={filters} />
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {rows.length === 0 && (
        <Text c="dimmed" p="xs">
          No agent matches this search and status.
        </Text>
      )}
      <Text size="xs" c="dimmed" mt="xs">
        Beneath each figure is the number of conversations that it rests on; for the rules score, of answers. The
        guardrail pass rate is the share of conversations without a guardrail flag, while Monitor’s Safety is a mean
        score.
      </Text>
    </Section>
  );
}
