import { Button, Center, Stack, Text, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { type FlaggedConversation, listFlagged } from "../../../api/monitor.ts";
import type { PipelineQuery } from "../../../api/pipelines.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { FilterSelect } from "../../ui/filter-bar.tsx";
import { formatFraction, formatNumber, plural } from "../../ui/format.ts";
import { optionsOf } from "../../ui/labels.ts";
import { PlainLink } from "../../ui/link.tsx";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { conversationPath, useUrlQuery } from "../../ui/url.ts";
import { HealthBadge, STATUS_LABELS } from "../pipelines/health.tsx";
import { FLAG_LABELS, measureLabel } from "../pipelines/labels.ts";
import classes from "./monitor.module.css";

const PAGE_SIZE = 20;
const REFRESH_MS = 30_000;
const SCORE_BANDS = optionsOf({ low: "Below 0.5", middle: "0.5–0.7", high: "Above 0.7" });

function Row({ conversation }: { conversation: FlaggedConversation }): ReactNode {
  const { id, turn, health, status, reasons, scores, agents, environment, channel, startedAt } = conversation;
  return (
    <PlainLink to={conversationPath(id)} query={{ turn }} className={classes.flagged} data-status={status}>
      <div>
        <HealthBadge status={status}>{health === null ? "None" : formatFraction(health)}</HealthBadge>
        {health !== null && <VisuallyHidden>{STATUS_LABELS[status]}</VisuallyHidden>}
      </div>
      <Stack gap={3}>
        {reasons.map(({ pipeline, flags, reason }) => (
          <div key={pipeline} className={classes.reason}>
            <Text fw={600}>{flags.map((flag) => FLAG_LABELS[flag]).join(", ")}</Text>
            <Text lineClamp={3} c={reason ? undefined : "dimmed"}>
              {reason ?? "No reason was given."}
            </Text>
          </div>
        ))}
        {scores && (
          <Text size="xs" c="dimmed">
            {Object.entries(scores)
              .map(([name, grade]) => `${measureLabel(name)} ${formatNumber(grade)}`)
              .join(" · ")}
          </Text>
        )}
      </Stack>
      <div>
        <Text truncate ta="right">
          {agents.join(", ")}
        </Text>
        <Text size="xs" c="dimmed" truncate ta="right">
          {id} · <Time value={startedAt} />
        </Text>
        <Text size="xs" c="dimmed" truncate ta="right">
          {environment} · {channel}
        </Text>
      </div>
    </PlainLink>
  );
}

export function FlaggedList({ filters, total }: { filters: PipelineQuery; total: number }): ReactNode {
  const [{ reason, score }, setQuery] = useUrlQuery(listFlagged.query);
  const list = usePagedApi(
    listFlagged,
    { query: { ...filters, reason, score, limit: PAGE_SIZE } },
    { poll: REFRESH_MS },
  );
  const actions = (
    <>
      <FilterSelect
        label="Reason"
        value={reason}
        options={optionsOf(FLAG_LABELS)}
        onChange={(value) => setQuery({ reason: value })}
      />
      <FilterSelect
        label="Score"
        value={score}
        options={SCORE_BANDS}
        onChange={(value) => setQuery({ score: value })}
      />
    </>
  );
  return (
    <div id="flagged">
      <Section
        title="Flagged conversations"
        description={`${plural(total, "conversation")} in all, worst first. The health score is the worst among the dimensions that flagged one.`}
        actions={actions}
      >
        <Loaded query={list}>
          {(conversations) => (
            <div aria-busy={list.isPlaceholderData}>
              {conversations.map((conversation) => (
                <Row key={conversation.id} conversation={conversation} />
              ))}
              {conversations.length === 0 && (
                <Text c="dimmed">
                  {reason || score ? "None matches this reason and score." : "There is none to show."}
                </Text>
              )}
              {list.hasMore && (
                <Center pt="xs">
                  <Button variant="default" size="xs" loading={list.loadingMore} onClick={() => list.loadMore()}>
                    Load more
                  </Button>
                </Center>
              )}
            </div>
          )}
        </Loaded>
      </Section>
    </div>
  );
}
