import { Button, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Answer } from "../../../api/answers.ts";
import { type ConversationView, getConversation } from "../../../api/conversations.ts";
import { RULE_KEYS } from "../../../core/rules/registry.ts";
import { useApi } from "../../api/hooks.ts";
import { useSettings } from "../../api/settings.ts";
import { AnswerDrawer } from "../../ui/answer-drawer.tsx";
import { Signals } from "../../ui/answer-findings.tsx";
import { ScoreBadge, StatusBadge } from "../../ui/badges.tsx";
import { Briefing } from "../../ui/briefing.tsx";
import { Chat, TurnChat } from "../../ui/chat.tsx";
import { Details } from "../../ui/details.tsx";
import { formatNumber, plural } from "../../ui/format.ts";
import { stepsIn } from "../../ui/item-drawer.tsx";
import { RULE_LABELS, SOURCE_LABELS } from "../../ui/labels.ts";
import { AppLink, ExternalLink } from "../../ui/link.tsx";
import { ScoreList, useMetricById, useNamedScores } from "../../ui/metric-scores.tsx";
import { Key, PageHeader } from "../../ui/page-header.tsx";
import { ReadableValue } from "../../ui/readable-value.tsx";
import { Section } from "../../ui/section.tsx";
import { Slot } from "../../ui/slot.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { conversationPath, usePathParam, useUrlParam } from "../../ui/url.ts";
import classes from "./conversation.module.css";

/** A conversation can have thousands of turns, so this many are shown on each side of the one asked for. */
const TURNS_AT_ONCE = 100;

function Conclusion({ conversation: { id, turns, agent, scores } }: { conversation: ConversationView }): ReactNode {
  const metricOf = useMetricById();
  const failed = [scores, ...turns.map((turn) => turn.scores)]
    .flatMap((each) => Object.entries(each))
    .flatMap(([metric, { value }]) => {
      const found = typeof value === "boolean" ? metricOf?.(metric) : undefined;
      return found?.better && found.origin !== "built_in" && value !== (found.better === "higher") ? found.name : [];
    });
  const [worst] = turns.filter(({ score }) => score !== null).sort((a, b) => Number(a.score) - Number(b.score));
  if (turns.length === 0) return `${agent} has not answered.`;
  const count = `${plural(turns.length, "answer")} in a conversation with ${agent}.`;
  if (failed.length > 0) {
    return (
      <>
        {count} It failed on <Key>{[...new Set(failed)].join(", ")}</Key>.
      </>
    );
  }
  if (!worst) return `${count} None could be scored.`;
  if (worst.score === 100) return `${count} No score is below 100.`;
  return (
    <>
      {count} The lowest score is <Key>{formatNumber(worst.score)}</Key>, in{" "}
      <AppLink to={conversationPath(id)} query={{ turn: worst.position }}>
        turn {turns.indexOf(worst) + 1}
      </AppLink>
      .
    </>
  );
}

interface TurnProps {
  turn: Answer;
  number: number;
  marked: boolean;
  onOpen: () => void;
}

function TurnCard({ turn, number, marked, onOpen }: TurnProps): ReactNode {
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // A frame later, since the router scrolls to the top when a page opens.
    if (marked) requestAnimationFrame(() => card.current?.scrollIntoView());
  }, [marked]);
  const { reviewThreshold } = useSettings();
  const failed = RULE_KEYS.filter((key) => (turn.rules[key] ?? 100) < 100);
  const scores = useNamedScores(turn.scores, ["built_in"]).filter(({ metric }) => metric.id !== "evaluators");
  return (
    <Paper
      ref={card}
      component="article"
      aria-label={`Turn ${number}`}
      aria-current={marked || undefined}
      withBorder
      className={classes.turn}
    >
      <Group gap="xs" mb={8}>
        <Title order={2} fz="xs" c="dimmed">
          Turn {number}
        </Title>
        <ScoreBadge score={turn.score} why="No rule applies to this answer." />
        {marked && <StatusBadge tone="info">Linked turn</StatusBadge>}
        <Text size="xs" c="dimmed" ml="auto">
          <Time value={turn.timestamp} />
        </Text>
        <Button variant="default" size="compact-xs" aria-label={`Details of turn ${number}`} onClick={onOpen}>
          Details
        </Button>
      </Group>
      <TurnChat turn={turn} />
      {failed.length + turn.signals.length + scores.length > 0 && (
        <Stack gap={6} className={classes.findings}>
          {failed.map((key) => (
            <Group key={key} gap="xs" wrap="nowrap" align="flex-start">
              <StatusBadge tone={Number(turn.rules[key]) < reviewThreshold ? "bad" : "warning"}>
                {RULE_LABELS[key]} {formatNumber(turn.rules[key])}
              </StatusBadge>
              <Text>{turn.findings[key]}</Text>
            </Group>
          ))}
          <Signals signals={turn.signals} />
          {scores.length > 0 && <ScoreList scores={scores} conversationId={turn.conversationId} />}
        </Stack>
      )}
    </Paper>
  );
}

function Transcript({ conversation }: { conversation: ConversationView }): ReactNode {
  const { opening, tools, turns, trailing, agent } = conversation;
  const [position] = useUrlParam("turn");
  const [openId, open] = useUrlParam("answer");
  const [reach, setReach] = useState(TURNS_AT_ONCE);
  const marked = turns.findIndex((turn) => String(turn.position) === position);
  const [start, end] = [Math.max(0, marked - reach), Math.max(0, marked) + reach];
  const more = (label: string): ReactNode => (
    <Button variant="default" onClick={() => setReach(reach + TURNS_AT_ONCE)}>
      {label}
    </Button>
  );
  return (
    <Stack gap="sm">
      {opening.length + tools.length > 0 && (
        <Paper withBorder className={classes.turn}>
          <Stack gap={8}>
            <Briefing tools={tools} />
            {opening.length > 0 && <Chat messages={opening} agent={agent} />}
          </Stack>
        </Paper>
      )}
      {start > 0 && more("Show earlier turns")}
      {turns.slice(start, end).map((turn, index) => (
        <TurnCard
          key={turn.id}
          turn={turn}
          number={start + index + 1}
          marked={start + index === marked}
          onOpen={() => open(turn.id)}
        />
      ))}
      {end < turns.length && more("Show later turns")}
      {trailing.length > 0 && (
        <Paper withBorder className={classes.turn}>
          <Text size="xs" c="dimmed" fw={600} mb={8}>
            Nothing follows this message
          </Text>
          <Chat messages={trailing} agent={agent} />
        </Paper>
      )}
      <AnswerDrawer
        id={openId}
        onClose={() => open(undefined)}
        {...stepsIn({ data: turns, hasMore: false, loadMore: async () => turns }, openId, open)}
      />
    </Stack>
  );
}

function About({ conversation }: { conversation: ConversationView }): ReactNode {
  const { userId, url, source, metadata, facts } = conversation;
  // What an evaluator said is in the evaluators' own panel.
  const scores = useNamedScores(conversation.scores, ["built_in", "pipeline"]).map(
    ({ metric, value, turns, ...said }) => ({
      ...{ metric, value, turns },
      ...(metric.origin !== "evaluator" && said),
    }),
  );
  return (
    <Stack gap="sm">
      {scores.length > 0 && (
        <Section title="Scores">
          <ScoreList scores={scores} conversationId={conversation.id} />
        </Section>
      )}
      <Section title="Details">
        <Details
          items={{
            Agent: conversation.agent,
            Started: <Time value={conversation.startedAt} />,
            Ended: conversation.ended && "Yes",
            Source: SOURCE_LABELS[source],
            Environment: conversation.environment,
            Channel: conversation.channel,
            User: userId && (
              <AppLink to="/conversations" query={{ userId }}>
                {userId}
              </AppLink>
            ),
            Team: conversation.teamId,
            Automation: conversation.automationId,
            Incident: conversation.incidentId,
            Original: url && (
              <ExternalLink href={url}>Open the {source === "incident_rca" ? "incident" : "chat"}</ExternalLink>
            ),
          }}
        />
      </Section>
      <Slot name="conversationPanels" props={{ conversation }} />
      {Object.keys(metadata).length > 0 && (
        <Section title="Metadata">
          <ReadableValue value={metadata} />
        </Section>
      )}
      {Boolean(facts) && (
        <Section title="Facts">
          <ReadableValue value={facts} />
        </Section>
      )}
    </Stack>
  );
}

export default function ConversationPage(): ReactNode {
  const id = usePathParam("id");
  const query = useApi(getConversation, { params: { id } });
  const { data } = query;
  return (
    <>
      <PageHeader
        title={id}
        parent={{ label: "Conversations", to: "/conversations" }}
        actions={data && <Slot name="conversationActions" props={{ conversation: data }} />}
      >
        {data && <Conclusion conversation={data} />}
      </PageHeader>
      <Loaded query={query}>
        {(conversation) => (
          <div className={classes.columns}>
            <Transcript conversation={conversation} />
            <About conversation={conversation} />
          </div>
        )}
      </Loaded>
    </>
  );
}
