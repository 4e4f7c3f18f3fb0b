import type { ReactNode } from "react";
import type { Query } from "../../api/query-string.ts";
import { formatCompact, formatCount, formatDuration, formatPercent, formatScore, plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";
import { useCanOpen } from "../../ui/slot.tsx";
import { StatCard, StatGrid } from "../../ui/stat-card.tsx";
import { Behind, isListed, type View } from "./view.tsx";

function linkTo(to: string, query: Query): { to: string; query: Query } | undefined {
  return isListed(query) ? { to, query } : undefined;
}

function EvaluatorStat({ overview, filters }: View): ReactNode {
  const { estimate, evaluatorMean, evaluatorCount } = overview;
  const canAdd = useCanOpen("/evaluators");
  const mean = estimate?.mean ?? evaluatorMean;
  if (mean === null) {
    const next = canAdd ? <AppLink to="/evaluators">Set up an evaluator</AppLink> : "An admin can add an evaluator.";
    return <StatCard label="Evaluator score" value={null} basis={<>No answer was judged. {next}</>} />;
  }
  const interval = estimate?.low != null && `95% interval ${formatScore(estimate.low)}–${formatScore(estimate.high)}`;
  return (
    <StatCard
      label="Evaluator score"
      value={formatScore(mean)}
      suffix="/ 100"
      basis={[plural(evaluatorCount, "score"), interval].filter(Boolean).join(", ")}
      link={linkTo("/answers", { ...filters, judged: true })}
    />
  );
}

export function HeadlineStats({ overview, filters }: View): ReactNode {
  const { rulesMean, rulesCount, helpful, notHelpful, waitingReviews } = overview;
  const canReview = useCanOpen("/reviews");
  const rated = helpful + notHelpful;
  const evaluators = <EvaluatorStat overview={overview} filters={filters} />;
  const ratings = (
    <>
      <Behind query={{ ...filters, rating: "helpful" }} count={helpful}>
        {formatCount(helpful)} helpful
      </Behind>
      ,{" "}
      <Behind query={{ ...filters, rating: "not_helpful" }} count={notHelpful}>
        {formatCount(notHelpful)} not helpful
      </Behind>
    </>
  );
  return (
    <StatGrid columns={5}>
      {overview.estimate && evaluators}
      <StatCard
        label="Rules score"
        value={rulesMean === null ? null : formatScore(rulesMean)}
        suffix="/ 100"
        basis={rulesMean === null ? "No rule applied. Send the answers’ text." : plural(rulesCount, "answer")}
        link={linkTo("/answers", filters)}
      />
      {!overview.estimate && evaluators}
      <StatCard
        label="Answers"
        value={formatCount(overview.answers)}
        basis={`In ${plural(overview.conversations, "conversation")}`}
        link={linkTo("/answers", filters)}
      />
      <StatCard
        label="Rated helpful"
        value={rated > 0 ? formatPercent(helpful / rated) : null}
        basis={rated > 0 ? ratings : "Nobody has rated. Send your users’ ratings."}
        link={linkTo("/answers", { ...filters, rule: "feedback" })}
      />
      <StatCard
        label="Waiting reviews"
        value={formatCount(waitingReviews)}
        basis={waitingReviews > 0 ? "Doubtful answers" : "The queue is empty"}
        link={canReview ? { to: "/reviews" } : undefined}
      />
    </StatGrid>
  );
}

export function UsageStats({ overview, filters }: View): ReactNode {
  const { handoffRate, handoffs, answers, unansweredConversations, conversations, tokens, latency } = overview;
  const total = (tokens.input ?? 0) + (tokens.output ?? 0);
  const cached = tokens.cachedInput ? ` (${formatCompact(tokens.cachedInput)} cached)` : "";
  return (
    <StatGrid>
      <StatCard
        label="Handoff rate"
        value={handoffRate === null ? null : formatPercent(handoffRate)}
        basis={`${formatCount(handoffs)} of ${plural(answers, "answer")}`}
        link={linkTo("/answers", { ...filters, handoff: true })}
      />
      <StatCard
        label="Unanswered"
        value={formatCount(unansweredConversations)}
        basis={`Of ${plural(conversations, "conversation")}; the user wrote last`}
        link={linkTo("/conversations", { ...filters, unanswered: true })}
      />
      <StatCard
        label="Tokens"
        value={tokens.answers > 0 ? formatCompact(total) : null}
        basis={
          tokens.answers > 0
            ? `${formatCompact(tokens.input)} in${cached}, ${formatCompact(tokens.output)} out, over ${plural(tokens.answers, "answer")}`
            : "Not reported. Send usage with each assistant message."
        }
        link={linkTo("/answers", filters)}
      />
      <StatCard
        label="Mean latency"
        value={latency.meanMs === null ? null : formatDuration(latency.meanMs)}
        basis={
          latency.meanMs === null
            ? "Not reported. Send latencyMs with each assistant message."
            : plural(latency.answers, "answer")
        }
        link={linkTo("/answers", filters)}
      />
    </StatGrid>
  );
}
