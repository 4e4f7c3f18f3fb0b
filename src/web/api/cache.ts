import { MutationCache, type Query, QueryCache, QueryClient } from "@tanstack/react-query";
import type { SessionView } from "../../api/session.ts";
import { ApiError } from "./client.ts";

export const SESSION_KEY = ["session"];

/** What was asked for is gone, or no longer this person's to see. */
const isWithdrawn = (error: unknown): boolean => error instanceof ApiError && [401, 403, 404].includes(error.status);
const isSession = ({ queryKey }: Pick<Query, "queryKey">): boolean => queryKey[0] === SESSION_KEY[0];

/** Changes whenever text that this tab has read may since have been erased, or closed to its user. */
const accessOf = ({ user, projects }: SessionView): string =>
  JSON.stringify([user?.id, projects.map(({ id, role, erasures }) => [id, role, erasures])]);

/** Holds the replies that the pages have read, and lets go of them after an erasure or a loss of access. */
export function createQueries(): QueryClient {
  let access: string | undefined;

  /** Drops all that is not on show, so that Back cannot show it. */
  function dropUnseen(except?: unknown): void {
    const cache = queries.getQueryCache();
    for (const query of cache.findAll({ type: "inactive" })) {
      if (query === except || isSession(query)) continue;
      // Emptied first, since a list that is loading may still show an earlier query's reply.
      query.reset();
      if (query.getObserversCount() === 0) cache.remove(query);
    }
  }

  const rereadSession = (): void => void queries.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
  const rereadText = (): void => void queries.invalidateQueries({ predicate: ({ meta }) => meta?.holdsText === true });

  const queries: QueryClient = new QueryClient({
    queryCache: new QueryCache({
      onError(error, query) {
        if (!isWithdrawn(error) || isSession(query)) return;
        query.setState({ data: undefined });
        dropUnseen(query);
        rereadSession();
      },
      onSuccess(data, query) {
        if (!isSession(query)) return;
        const before = access;
        access = accessOf(data as SessionView);
        if (before === undefined || before === access) return;
        dropUnseen();
        rereadText();
      },
    }),
    mutationCache: new MutationCache({
      onError(error) {
        if (!isWithdrawn(error)) return;
        rereadSession();
        rereadText();
      },
    }),
    defaultOptions: {
      // The server is often on this machine, so the browser being offline says nothing.
      mutations: { networkMode: "always" },
      queries: {
        networkMode: "always",
        retry: (failures, error) => failures < 1 && error instanceof ApiError && [0, 502, 503].includes(error.status),
      },
    },
  });
  return queries;
}
