import { Alert, Group, Loader, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { getJudging, type JudgeStatus, type JudgingFault } from "../../api/judging.ts";
import { useApi } from "../api/hooks.ts";
import { useSession } from "../api/session.tsx";
import { formatCount, plural } from "./format.ts";
import { AppLink } from "./link.tsx";

const POLL_MS = 3000;
const PROVIDERS = { to: "/settings/providers", label: "Open providers" };
const REMEDIES: Partial<Record<JudgingFault["cause"], typeof PROVIDERS>> = {
  budget: { to: "/settings/budget", label: "Open the budget" },
  failed: { to: "/settings/work", label: "See the failed jobs" },
};

/** `judges` are those that it holds up. */
export function FaultNote({ fault, judges = [] }: { fault: JudgingFault; judges?: readonly JudgeStatus[] }): ReactNode {
  const { cause, message, remedy } = fault;
  const edit =
    cause === "provider_deleted" &&
    judges[0]?.kind === "evaluator" &&
    `/evaluators/${encodeURIComponent(judges[0].id)}`;
  const link = edit ? { to: edit, label: "Edit it" } : (REMEDIES[cause] ?? PROVIDERS);
  return (
    <Alert
      color="yellow"
      icon={<IconAlertTriangle size={18} />}
      py="xs"
      role="status"
      style={{ overflowWrap: "anywhere" }}
    >
      {judges.length > 0 && <b>{judges.map(({ name }) => name).join(", ")}: </b>}
      {message} {remedy}{" "}
      {useSession().can("manage") ? (
        <AppLink to={link.to} underline="always">
          {link.label}
        </AppLink>
      ) : (
        "An owner or admin can do that."
      )}
    </Alert>
  );
}

function progressOf({ name, target, pending, scheduled }: JudgeStatus): string {
  const later = scheduled > 0 ? `, and ${formatCount(scheduled)} more for later` : "";
  return `${name}: ${plural(pending, target)} left to judge${later}.`;
}

interface JudgingStatusProps {
  /** The judges that the page waits on. */
  of: (judge: JudgeStatus) => boolean;
  /** The faults that the page tells in its own way. */
  except?: readonly JudgingFault["cause"][];
}

/** How much some judges have left to do, and what holds them up. */
export function JudgingStatus({ of, except = [] }: JudgingStatusProps): ReactNode {
  const judges = useApi(getJudging, {}, { poll: POLL_MS }).data?.judges.filter(of) ?? [];
  const faults = new Map<string, { fault: JudgingFault; judges: JudgeStatus[] }>();
  for (const judge of judges) {
    const { fault } = judge;
    if (!fault || except.includes(fault.cause)) continue;
    const key = fault.cause === "provider_deleted" ? judge.id : fault.message;
    faults.set(key, { fault, judges: [...(faults.get(key)?.judges ?? []), judge] });
  }
  const busy = judges.filter(({ pending }) => pending > 0);
  if (faults.size + busy.length === 0) return null;
  return (
    <Stack gap="xs">
      {[...faults].map(([key, note]) => (
        <FaultNote key={key} {...note} />
      ))}
      {busy.length > 0 && (
        <Group gap="xs" wrap="nowrap">
          <Loader size={14} aria-hidden />
          <Text size="xs" c="dimmed">
            {busy.map(progressOf).join(" ")}
          </Text>
        </Group>
      )}
    </Stack>
  );
}

/** What may hold up a check or a test run. Show it while that runs. */
export function ModelFaults(): ReactNode {
  const faults = useApi(getJudging, {}, { poll: POLL_MS }).data?.faults;
  return faults?.map((fault) => <FaultNote key={fault.message} fault={fault} />);
}
