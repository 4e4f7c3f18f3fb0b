import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { getReviewSummary } from "../../../api/reviews.ts";
import { useApi } from "../../api/hooks.ts";
import { formatCompact } from "../../ui/format.ts";

const POLL_MS = 60_000;

export default function WaitingCount(): ReactNode {
  const waiting = useApi(getReviewSummary, {}, { poll: POLL_MS }).data?.waiting;
  if (!waiting) return null;
  return (
    <Text component="span" size="xs" ml="auto" flex="none" title="Waiting for review" aria-hidden>
      {formatCompact(waiting)}
    </Text>
  );
}
