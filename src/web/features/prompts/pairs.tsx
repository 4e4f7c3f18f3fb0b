import { Button, Center, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { type CheckView, listPairs, type PairView } from "../../../api/checks.ts";
import { parseAnswerId } from "../../../core/conversation/answer-id.ts";
import type { RegressionOutcome } from "../../../core/gate/types.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { ScoreBadge, StatusBadge, type Tone } from "../../ui/badges.tsx";
import { CutNote } from "../../ui/briefing.tsx";
import { formatChange, plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Loaded } from "../../ui/states.tsx";
import { conversationPath } from "../../ui/url.ts";
import classes from "./prompts.module.css";

const OUTCOMES: Record<RegressionOutcome, [Tone, string]> = {
  fixed: ["good", "Fixed"],
  still_wrong: ["warning", "Still wrong"],
  worse: ["bad", "Worse"],
};

function Side({
  title,
  side: { answer, score, reason, cut, tokens },
}: {
  title: string;
  side: PairView["new"];
}): ReactNode {
  return (
    <div className={classes.side}>
      <Group justify="space-between" gap="xs">
        <Text size="xs" c="dimmed">
          {title}
          {tokens !== null && ` · ${plural(tokens, "token")}`}
        </Text>
        <ScoreBadge score={score} />
      </Group>
      {answer ? <Markdown>{answer}</Markdown> : answer === "" && <Text c="dimmed">The answer is empty.</Text>}
      <Text size="xs" c="dimmed" mt="auto">
        {reason}
      </Text>
      <CutNote cut={cut} />
    </div>
  );
}

function Pair({ check, pair }: { check: CheckView; pair: PairView }): ReactNode {
  const { number, answerId, question, regression, difference, missingVariables, error } = pair;
  const conversationId = answerId && parseAnswerId(answerId)?.conversationId;
  const [tone, outcome] = regression?.outcome ? OUTCOMES[regression.outcome] : [];
  const remarks = [
    regression?.note && `Reviewer’s note: ${regression.note}`,
    missingVariables.length > 0 && `No value for ${missingVariables.slice(0, 10).join(", ")}.`,
    error,
    check.status === "done" && pair.status === "scored" && !pair.counted && "The verdict does not rest on this pair.",
  ];
  return (
    <Paper component="article" aria-label={`Pair ${number}`} withBorder p="sm">
      <Group justify="space-between" align="flex-start" wrap="nowrap" mb={8}>
        <div style={{ minWidth: 0, overflowWrap: "anywhere" }}>
          <Text fw={600} lineClamp={6}>
            {answerId ? question || `Answer ${answerId}` : "Its conversation was erased."}
          </Text>
          <Text size="xs" c="dimmed">
            {remarks.filter(Boolean).join(" · ")}
          </Text>
        </div>
        <Group gap="xs" wrap="nowrap" fz="xs" style={{ flexShrink: 0 }}>
          {pair.status === "lost" && <StatusBadge tone="warning">Lost</StatusBadge>}
          {tone && <StatusBadge tone={tone}>{outcome}</StatusBadge>}
          {difference !== null && <Text fw={600}>{difference === 0 ? "Same score" : formatChange(difference)}</Text>}
          {conversationId && <AppLink to={conversationPath(conversationId)}>Conversation</AppLink>}
        </Group>
      </Group>
      <div className={classes.sides}>
        <Side title="Default" side={pair.default} />
        <Side title={`Version ${check.version}`} side={pair.new} />
      </div>
    </Paper>
  );
}

/** A check's regression cases, or its other pairs, with both answers side by side. */
export function Pairs({ check, regression }: { check: CheckView; regression: boolean }): ReactNode {
  const pairs = usePagedApi(listPairs, { params: { id: check.id }, query: { regression, limit: 25 } });
  const { refetch } = pairs;
  const stage = `${check.status} ${check.progress.finished}`;
  useEffect(() => void (stage && refetch()), [stage, refetch]);
  if (pairs.data?.length === 0) return null;
  return (
    <Stack gap="xs">
      <Title order={2}>{regression ? "Regression cases" : "Recent answers"}</Title>
      <Loaded query={pairs}>
        {(rows) => rows.map((pair) => <Pair key={pair.number} check={check} pair={pair} />)}
      </Loaded>
      {pairs.hasMore && (
        <Center>
          <Button variant="default" size="xs" loading={pairs.loadingMore} onClick={pairs.loadMore}>
            Load more
          </Button>
        </Center>
      )}
    </Stack>
  );
}
