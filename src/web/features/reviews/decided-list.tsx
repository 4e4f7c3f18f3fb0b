import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { listReviews, type Review, type ReviewFilter } from "../../../api/reviews.ts";
import { usePagedApi } from "../../api/hooks.ts";
import { AnswerDrawer } from "../../ui/answer-drawer.tsx";
import { ScoreBadge } from "../../ui/badges.tsx";
import { type Column, DataTable } from "../../ui/data-table.tsx";
import { stepsIn } from "../../ui/item-drawer.tsx";
import { EmptyState, Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { useUrlParam } from "../../ui/url.ts";
import { useCauseLabel } from "./labels.ts";

function Cause({ review }: { review: Review }): ReactNode {
  return <Text truncate>{useCauseLabel()(review)}</Text>;
}

const COLUMNS: Column<Review>[] = [
  { header: "Score", width: 80, cell: ({ score }) => <ScoreBadge score={score} /> },
  {
    header: "Question and note",
    cell: ({ question, answer, note }) => (
      <>
        <Text truncate>{question || answer}</Text>
        <Text truncate size="xs" c="dimmed">
          {note ?? <i>No note</i>}
        </Text>
      </>
    ),
  },
  { header: "Cause", width: 130, cell: (review) => <Cause review={review} /> },
  { header: "Agent", width: "12%", cell: ({ agent }) => <Text truncate>{agent}</Text> },
  {
    header: "Decided",
    width: "20%",
    align: "right",
    cell: ({ decidedBy, decidedAt }) => (
      <Text truncate size="xs" c="dimmed">
        {decidedBy}
        <br />
        <Time value={decidedAt} />
      </Text>
    ),
  },
];

export function DecidedList({ filter, status }: { filter: ReviewFilter; status: "accepted" | "rejected" }): ReactNode {
  const list = usePagedApi(listReviews, { query: { ...filter, status } });
  const [openId, open] = useUrlParam("answer");
  const asAnswers = (reviews: Review[] = []): { id: string }[] => reviews.map(({ answerId }) => ({ id: answerId }));
  const answers = {
    data: asAnswers(list.data),
    hasMore: list.hasMore,
    loadMore: async () => asAnswers(await list.loadMore()),
  };
  return (
    <>
      <Loaded query={list}>
        {(reviews) =>
          reviews.length === 0 ? (
            <EmptyState title={`No ${status} reviews`}>Decide a waiting review, or try fewer filters.</EmptyState>
          ) : (
            <DataTable
              label="Decided reviews"
              columns={COLUMNS}
              rows={reviews}
              rowKey={({ answerId }) => answerId}
              onOpen={({ answerId }) => open(answerId)}
              selected={openId}
              paging={list}
            />
          )
        }
      </Loaded>
      <AnswerDrawer id={openId} onClose={() => open(undefined)} {...stepsIn(answers, openId, open)} />
    </>
  );
}
