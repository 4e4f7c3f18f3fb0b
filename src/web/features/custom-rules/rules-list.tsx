import { Button, Switch, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type ListedRule, patchRule } from "../../../api/rules.ts";
import { CUSTOM_RULE_LIMITS } from "../../../core/custom-rules/rule.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { Dash, StatusBadge } from "../../ui/badges.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCount } from "../../ui/format.ts";
import { AppLink, PlainLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { ApplyToPast, Broken, rulePath, useRules } from "./shared.tsx";

function OnSwitch({ rule: { id, enabled } }: { rule: ListedRule }): ReactNode {
  const change = useApiMutation(patchRule);
  return (
    <Switch
      aria-label={`${id} is on`}
      onLabel="On"
      offLabel="Off"
      size="md"
      checked={change.isPending ? !enabled : enabled}
      disabled={!useSession().can("manage")}
      onChange={() => change.mutate({ params: { id }, body: { enabled: !enabled } })}
    />
  );
}

const COLUMNS: Column<ListedRule>[] = [
  { header: "On", width: 72, cell: (rule) => <OnSwitch rule={rule} /> },
  {
    header: "Rule",
    cell: ({ name, description, agents, version }) => (
      <>
        <AppLink to={rulePath(name)} fw={550}>
          {name}
        </AppLink>
        <Text truncate size="xs" c="dimmed">
          {agents.join(", ") || "All agents"} · version {version}
          {description && ` · ${description}`}
        </Text>
      </>
    ),
  },
  {
    header: "Broken so far",
    width: 230,
    align: "right",
    cell: (rule) => (
      <>
        {rule.kept + rule.broken > 0 ? (
          <Broken rule={rule} />
        ) : (
          <Dash why="It has scored nothing yet. Apply it to the past." />
        )}
        {rule.outdated > 0 && (
          <Text size="xs" c="dimmed">
            {formatCount(rule.outdated)} by an earlier version
          </Text>
        )}
      </>
    ),
  },
  {
    header: "Unscored",
    width: 110,
    align: "right",
    cell: ({ unscored }) => (unscored > 0 ? <StatusBadge tone="warning">{formatCount(unscored)}</StatusBadge> : "0"),
  },
  {
    header: "Metric",
    hideHeader: true,
    width: 70,
    align: "right",
    cell: ({ name }) => (
      <AppLink to={`/metrics/${encodeURIComponent(name)}`} aria-label={`Trend of ${name}`}>
        Trend
      </AppLink>
    ),
  },
];

export default function RulesList(): ReactNode {
  const list = useRules();
  const count = list.data?.items.length ?? 0;
  const actions = useSession().can("manage") && (
    <>
      {count > 0 && <ApplyToPast />}
      {count < CUSTOM_RULE_LIMITS.rules && (
        <Button component={PlainLink} to="/evaluators/new-rule" size="xs" variant="default">
          New rule
        </Button>
      )}
    </>
  );
  return (
    <Section
      title="Custom rules"
      description="Your own tests, which need no model and run on everything that arrives."
      actions={actions}
    >
      <Loaded query={list}>
        {({ items }) =>
          items.length === 0 ? (
            <Text c="dimmed">There are none yet. Add one such as “no cancellation before the user confirms”.</Text>
          ) : (
            <DataTable label="Custom rules" columns={COLUMNS} rows={items} rowKey={({ id }) => id} bare />
          )
        }
      </Loaded>
    </Section>
  );
}
