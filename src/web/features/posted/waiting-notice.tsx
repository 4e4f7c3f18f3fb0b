import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { listWaitingScores } from "../../../api/scores.ts";
import { useApi } from "../../api/hooks.ts";
import { plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";

export default function WaitingNotice({ metric }: { metric: { id: string } }): ReactNode {
  const total = useApi(listWaitingScores, { query: { name: metric.id, limit: 1 } }).data?.total;
  if (!total) return null;
  return (
    <Text>
      Not counted yet: <AppLink to="/settings/scores">{plural(total, "score")}</AppLink> whose conversation or answer
      has not come.
    </Text>
  );
}
