import { Group, Paper, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { listAlerts } from "../../../api/alerts.ts";
import { useApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";
import { QualityOffer } from "./quality-offer.tsx";
import { isFiring, StateBadge } from "./state-badge.tsx";

const REFRESH_MS = 60_000;

/** On Overview: what is firing or, in a project with no rule, the offer of the first. */
export default function OverviewNote(): ReactNode {
  const { can } = useSession();
  const alerts = useApi(listAlerts, { query: { limit: 100 } }, { poll: REFRESH_MS }).data?.items;
  const [first, ...more] = alerts?.filter(isFiring) ?? [];
  if (!first && !(alerts?.length === 0 && can("manage"))) return null;
  return (
    <Paper withBorder px="md" py="xs">
      {first ? (
        <Text style={{ overflowWrap: "anywhere" }}>
          <StateBadge state="firing" />{" "}
          <AppLink to={more.length > 0 ? "/alerts" : `/alerts/${first.id}`}>{first.name}</AppLink>
          {more.length > 0 && ` and ${plural(more.length, "more alert")}`}
        </Text>
      ) : (
        <Group justify="space-between" gap="xs">
          <Text c="dimmed">No alert watches this project yet.</Text>
          <QualityOffer size="xs" variant="default" />
        </Group>
      )}
    </Paper>
  );
}
