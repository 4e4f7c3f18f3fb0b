import { Alert } from "@mantine/core";
import { IconAlertTriangle, IconPlayerPause } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { getBudget } from "../../../api/usage.ts";
import { getWork } from "../../../api/work.ts";
import { useApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { AppLink } from "../../ui/link.tsx";
import { budgetIsShort, overBudgetSentence } from "../work/budget-wording.ts";
import { budgetSentence } from "./labels.ts";

const POLL_MS = 15_000;

export default function Banner(): ReactNode {
  const { project, can } = useSession();
  const { data } = useApi(getBudget, {}, { poll: POLL_MS, enabled: project !== undefined });
  const short = data !== undefined && budgetIsShort(data);
  const work = useApi(getWork, {}, { poll: POLL_MS, enabled: short }).data;
  if (!data) return null;
  return (
    <>
      {data.pausedProviders.map(({ id, name }) => (
        <Alert key={id} color="red" icon={<IconPlayerPause size={18} />} py="xs" mb="sm">
          The provider {name} is paused, for a bad key, no credit or a spent limit. Its work waits, and none is lost.{" "}
          {can("manage") && (
            <AppLink to="/settings/providers" underline="always">
              Open providers
            </AppLink>
          )}
        </Alert>
      ))}
      {short && (
        <Alert color="yellow" icon={<IconAlertTriangle size={18} />} py="xs" mb="sm">
          {budgetSentence(data)} {overBudgetSentence(work)}{" "}
          <AppLink to="/settings/budget" underline="always">
            Open the budget
          </AppLink>
        </Alert>
      )}
    </>
  );
}
