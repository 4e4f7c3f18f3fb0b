import { Anchor, Button, Group } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { ReviewFilter, ReviewGroup } from "../../../api/reviews.ts";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { formatCount } from "../../ui/format.ts";
import { Section } from "../../ui/section.tsx";
import { CAUSE_LABELS, describeGroup, useCauseLabel } from "./labels.ts";

const FIRST = 3;

interface GroupsProps {
  groups: ReviewGroup[];
  onShow: (filter: ReviewFilter) => void;
  /** Undefined for a role that may not decide. */
  onDecide?: (decision: "accept" | "reject", filter: ReviewFilter, count: number) => void;
}

const filterOf = ({ agent, cause, pattern }: ReviewGroup): ReviewFilter => ({ agent, cause, pattern });

export function Groups({ groups, onShow, onDecide }: GroupsProps): ReactNode {
  const [all, setAll] = useState(false);
  const causeLabel = useCauseLabel();
  const decide = (group: ReviewGroup, decision: "accept" | "reject", label: string): ReactNode => (
    <Button variant="default" size="compact-xs" onClick={() => onDecide?.(decision, filterOf(group), group.count)}>
      {label}
    </Button>
  );
  const columns: Column<ReviewGroup>[] = [
    { header: "Waiting", width: 70, align: "right", cell: ({ count }) => <b>{formatCount(count)}</b> },
    {
      header: "What they share",
      cell: (group) => (
        <Anchor component="button" ta="left" onClick={() => onShow(filterOf(group))}>
          {group.metric === null ? describeGroup(group) : `Fell short on ${causeLabel(group)}`}
        </Anchor>
      ),
    },
    { header: "Agent", width: "14%", cell: ({ agent }) => agent },
    { header: "Cause", width: 96, cell: ({ cause }) => CAUSE_LABELS[cause] },
    {
      header: "Decide",
      hideHeader: true,
      width: 284,
      cell: (group) =>
        onDecide && (
          <Group gap={6} justify="flex-end" wrap="nowrap">
            {decide(group, "accept", "Accept all: wrong")}
            {decide(group, "reject", "Reject all: fine")}
          </Group>
        ),
    },
  ];
  const toggle = groups.length > FIRST && (
    <Button variant="subtle" size="compact-xs" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show ${groups.length} groups`}
    </Button>
  );
  return (
    <Section title="Alike failures" actions={toggle}>
      <DataTable
        bare
        label="Alike failures"
        columns={columns}
        rows={all ? groups : groups.slice(0, FIRST)}
        rowKey={(group) => JSON.stringify(filterOf(group))}
      />
    </Section>
  );
}
