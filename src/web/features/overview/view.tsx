import type { ReactNode } from "react";
import type { FilterQuery } from "../../../api/common.ts";
import type { Overview } from "../../../api/overview.ts";
import type { Query } from "../../api/query-string.ts";
import { AnswersLink } from "../../ui/link.tsx";
import type { FiguredMetric } from "../metrics/metric-table.tsx";

export const REFRESH_MS = 30_000;

export interface View {
  overview: Overview;
  /** Those that are not built in. */
  metrics: FiguredMetric[];
  /** The one of them that the page leads with, if any. */
  evidence: FiguredMetric | undefined;
  /** The page's filters with its range spelled out, since a list would otherwise cover all time. */
  filters: FilterQuery;
}

/** No list shows personal chats, so their figures lead nowhere. */
export function isListed(query: Query): boolean {
  return query.source !== "personal_chat";
}

export function Behind({ query, count, children }: { query: Query; count: number; children: ReactNode }): ReactNode {
  return count > 0 && isListed(query) ? <AnswersLink query={query}>{children}</AnswersLink> : children;
}
