import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type Answer, getAnswer } from "../../api/answers.ts";
import { useApi } from "../api/hooks.ts";
import { RuleFindings, Signals } from "./answer-findings.tsx";
import { ScoreBadge, StatusBadge } from "./badges.tsx";
import { Fold, TurnChat } from "./chat.tsx";
import { Details } from "./details.tsx";
import { formatCount, formatDollars, formatDuration, formatNumber, plural } from "./format.ts";
import { ItemDrawer } from "./item-drawer.tsx";
import { RATING_LABELS, SOURCE_LABELS } from "./labels.ts";
import { AppLink, ExternalLink } from "./link.tsx";
import { PlainText } from "./markdown.tsx";
import { ScoreList, useNamedScores } from "./metric-scores.tsx";
import { NoPrice } from "./price.tsx";
import { ReadableValue } from "./readable-value.tsx";
import { Section } from "./section.tsx";
import { Slot } from "./slot.tsx";
import { Loaded } from "./states.tsx";
import { Time } from "./time.tsx";
import { conversationPath } from "./url.ts";

function versioned(name: string | null | undefined, version: string | null | undefined): string {
  return [name, version && `version ${version}`].filter(Boolean).join(", ");
}

function Attachments({ answer: { citations, documents, guardrails } }: { answer: Answer }): ReactNode {
  const lists = [
    ["citation", citations],
    ["retrieved document", documents],
    ["guardrail event", guardrails],
  ] as const;
  return lists
    .filter(([, items]) => items.length > 0)
    .map(([noun, items]) => (
      <Fold key={noun} summary={plural(items.length, noun)}>
        <ReadableValue value={items} />
      </Fold>
    ));
}

function Ratings({ ratings }: Pick<Answer, "ratings">): ReactNode {
  return (
    <Section title="Ratings">
      <Stack gap="xs">
        {ratings.map(({ userId, rating, comment, ratedAt }) => (
          <div key={userId ?? ""}>
            <Group gap="xs">
              <StatusBadge tone={rating === "helpful" ? "good" : "bad"}>{RATING_LABELS[rating]}</StatusBadge>
              <Text size="xs" c="dimmed">
                {userId && `${userId} · `}
                <Time value={ratedAt} />
              </Text>
            </Group>
            {comment && <PlainText>{comment}</PlainText>}
          </div>
        ))}
      </Stack>
    </Section>
  );
}

function AnswerBody({ answer }: { answer: Answer }): ReactNode {
  const { usage, prompt, skill, url, source, rules } = answer;
  const evaluated = new Set(answer.evaluations.map(({ evaluatorId }) => evaluatorId));
  const scores = useNamedScores(answer.scores, ["built_in", "evaluator"]).filter(
    ({ metric }) => !evaluated.has(metric.id),
  );
  return (
    <>
      <Group gap="sm">
        <ScoreBadge score={answer.score} why="No rule applies to this answer." />
        <Text c="dimmed" flex={1}>
          {answer.agent} · <Time value={answer.timestamp} />
        </Text>
        <AppLink to={conversationPath(answer.conversationId)} query={{ turn: answer.position }}>
          Whole conversation
        </AppLink>
        {url && <ExternalLink href={url}>Original {source === "incident_rca" ? "incident" : "chat"}</ExternalLink>}
      </Group>
      <Stack gap={8}>
        <TurnChat turn={answer} />
        <Attachments answer={answer} />
      </Stack>
      <Section title={rules.score === null ? "Rules" : `Rules score: ${formatNumber(rules.score)}`}>
        <Stack gap="xs">
          <RuleFindings answer={answer} />
          <Signals signals={answer.signals} />
        </Stack>
      </Section>
      {scores.length > 0 && (
        <Section title="Scores">
          <ScoreList scores={scores} conversationId={answer.conversationId} />
        </Section>
      )}
      <Slot name="answerPanels" props={{ answer }} />
      {answer.ratings.length > 0 && <Ratings ratings={answer.ratings} />}
      <Section title="Details">
        <Details
          items={{
            Source: SOURCE_LABELS[source],
            Environment: answer.environment,
            Channel: answer.channel,
            User: answer.userId,
            Model: [answer.model, answer.provider].filter(Boolean).join(", "),
            Prompt: versioned(prompt?.key ?? prompt?.id, prompt?.version),
            Skill: versioned(skill?.name, skill?.version),
            Status: answer.status?.replace("_", " "),
            "Taken over by": answer.handoffTo,
            Handoff: answer.handoff && (answer.handoff === "agent" ? "To another agent" : "To a person"),
            Latency: answer.latencyMs !== null && formatDuration(answer.latencyMs),
            Tokens:
              usage &&
              `${formatCount(usage.inputTokens)} in (${formatCount(usage.cachedInputTokens)} cached), ${formatCount(usage.outputTokens)} out`,
            Cost: answer.unpricedModel ? (
              <NoPrice model={answer.unpricedModel} />
            ) : (
              answer.cost !== null && formatDollars(answer.cost)
            ),
            "Message id": answer.messageId,
          }}
        />
      </Section>
    </>
  );
}

function LoadedAnswer({ id }: { id: string }): ReactNode {
  const query = useApi(getAnswer, { params: { id } });
  return <Loaded query={query}>{(answer) => <AnswerBody answer={answer} />}</Loaded>;
}

interface AnswerDrawerProps {
  /** Closed while undefined. */
  id: string | undefined;
  onClose: () => void;
  onPrevious?: () => void;
  onNext?: () => void;
}

/** A whole answer with its rules and the panels that features add. Any page that lists answers can open it. */
export function AnswerDrawer({ id, ...drawer }: AnswerDrawerProps): ReactNode {
  return (
    <ItemDrawer opened={id !== undefined} title={`Answer ${id ?? ""}`} {...drawer}>
      {id && <LoadedAnswer key={id} id={id} />}
    </ItemDrawer>
  );
}
