import { Button, Menu } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import {
  exportConversationScores,
  exportConversations,
  exportRegressionSet,
  exportReviews,
  exportScores,
} from "../../../api/exports.ts";
import type { RangeQuery } from "../../../core/days.ts";
import { download } from "../../api/download.ts";

export function ExportMenu({ range }: { range: RangeQuery }): ReactNode {
  const csv = { format: "csv" } as const;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" size="xs" leftSection={<IconDownload size={14} />}>
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>In this range</Menu.Label>
        <Menu.Item onClick={() => download("scores.csv", exportScores, { query: { ...range, ...csv } })}>
          Scores (CSV)
        </Menu.Item>
        <Menu.Item
          onClick={() => download("conversation-scores.csv", exportConversationScores, { query: { ...range, ...csv } })}
        >
          Pipeline results (CSV)
        </Menu.Item>
        <Menu.Item onClick={() => download("conversations.jsonl", exportConversations, { query: { ...range } })}>
          Conversations (JSON Lines)
        </Menu.Item>
        <Menu.Label>All</Menu.Label>
        <Menu.Item onClick={() => download("reviews.csv", exportReviews, { query: csv })}>Reviews (CSV)</Menu.Item>
        <Menu.Item onClick={() => download("regression-set.csv", exportRegressionSet, { query: csv })}>
          Regression set (CSV)
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
