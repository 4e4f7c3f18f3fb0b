import { Button, SimpleGrid, Stack } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { FilterQuery } from "../../../api/common.ts";
import { getFilters, getOverview, type Overview } from "../../../api/overview.ts";
import { addDays } from "../../../core/days.ts";
import { RULE_KEYS } from "../../../core/rules/registry.ts";
import { useApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { StatusBadge } from "../../ui/badges.tsx";
import { FilterBar, useFilters } from "../../ui/filter-bar.tsx";
import { formatDay, formatDayRange, formatScore, plural } from "../../ui/format.ts";
import { RULE_LABELS } from "../../ui/labels.ts";
import { PlainLink } from "../../ui/link.tsx";
import { NoConversations } from "../../ui/no-conversations.tsx";
import { Key, PageHeader } from "../../ui/page-header.tsx";
import { Slot } from "../../ui/slot.tsx";
import { EmptyState, Loaded, Loading } from "../../ui/states.tsx";
import { useSetUrlQuery } from "../../ui/url.ts";
import { Breakdowns } from "./breakdowns.tsx";
import { RulesCard, SignalsCard } from "./rules-card.tsx";
import { ScoreTrend } from "./score-trend.tsx";
import { HeadlineStats, UsageStats } from "./stats.tsx";

const DEFAULT_DAYS = 30;
const REFRESH_MS = 30_000;
const REFRESH_WHILE_EMPTY_MS = 4000;

function Conclusion({ overview }: { overview: Overview }): ReactNode {
  const { answers, estimate, evaluatorCount, rulesMean, rules, range } = overview;
  if (answers === 0) return `No answers for ${formatDayRange(range)}.`;
  if (rulesMean === null && !estimate) return `${plural(answers, "answer")} came in, but none could be scored.`;
  const [weakest] = RULE_KEYS.map((key) => ({ key, mean: rules[key].mean ?? 100 })).sort((a, b) => a.mean - b.mean);
  return (
    <>
      {estimate ? (
        <>
          Evaluators put {plural(answers, "answer")} at <Key>{formatScore(estimate.mean)}</Key> out of 100, from{" "}
          {plural(evaluatorCount, "score")}.
        </>
      ) : (
        <>
          {plural(overview.rulesCount, "answer")} scored <Key>{formatScore(rulesMean)}</Key> out of 100 by the rules.
        </>
      )}{" "}
      {weakest && weakest.mean < 100 && (
        <>
          The weakest rule is <Key>{RULE_LABELS[weakest.key]}</Key>, at {formatScore(weakest.mean)}.
        </>
      )}
    </>
  );
}

function NoAnswers({ overview, filters }: { overview: Overview; filters: FilterQuery }): ReactNode {
  const setQuery = useSetUrlQuery();
  const seen = useApi(getFilters, {}, { poll: REFRESH_WHILE_EMPTY_MS });
  if (!seen.data) return <Loading />;
  const last = seen.data.lastAnswerDay;
  if (!last) return <NoConversations />;
  const latest = { from: addDays(last, 1 - DEFAULT_DAYS), to: last };
  const outside = last < overview.range.from || last > overview.range.to;
  const filtered = filters.agent ?? filters.environment ?? filters.source ?? filters.metadata;
  const clear = (): void => setQuery({ agent: null, environment: null, source: null, metadata: null });
  const actions = (
    <>
      {outside && <Button onClick={() => setQuery({ ...latest, days: null })}>Show {formatDayRange(latest)}</Button>}
      {filtered && (
        <Button variant="default" onClick={clear}>
          Clear the filters
        </Button>
      )}
    </>
  );
  return (
    <EmptyState title={filtered ? "No answers match" : "No answers in this range"} actions={actions}>
      This project’s latest answer is from {formatDay(last)}.
    </EmptyState>
  );
}

export default function OverviewPage(): ReactNode {
  const { project, can } = useSession();
  const given = useFilters();
  const filters = given.from || given.days ? given : { ...given, days: DEFAULT_DAYS };
  const query = useApi(
    getOverview,
    { query: filters },
    { poll: (overview) => (overview?.answers ? REFRESH_MS : REFRESH_WHILE_EMPTY_MS) },
  );
  const importButton = can("ingest") && (
    <Button component={PlainLink} to="/import" variant="default" size="xs" leftSection={<IconUpload size={14} />}>
      Import
    </Button>
  );
  return (
    <>
      <PageHeader
        title="Overview"
        badge={project?.demo && <StatusBadge tone="info">Generated traffic</StatusBadge>}
        actions={importButton}
      >
        {query.data ? <Conclusion overview={query.data} /> : "\u00a0"}
      </PageHeader>
      <FilterBar />
      <Loaded query={query}>
        {(overview) =>
          overview.answers === 0 ? (
            <NoAnswers overview={overview} filters={filters} />
          ) : (
            <Stack gap="sm" aria-busy={query.isPlaceholderData}>
              <Slot name="overviewTop" props={{ filters }} />
              <HeadlineStats overview={overview} filters={filters} />
              <ScoreTrend overview={overview} filters={filters} />
              <SimpleGrid cols={{ base: 1, md: 2 }} spacing="sm">
                <RulesCard overview={overview} filters={filters} />
                <SignalsCard overview={overview} filters={filters} />
              </SimpleGrid>
              <UsageStats overview={overview} filters={filters} />
              <SimpleGrid cols={{ base: 1, md: 2 }} spacing="sm">
                <Breakdowns overview={overview} filters={filters} />
                <Slot name="overviewCards" props={{ filters }} />
              </SimpleGrid>
            </Stack>
          )
        }
      </Loaded>
    </>
  );
}
