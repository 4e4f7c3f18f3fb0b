import type { ReactNode } from "react";
import { rescoreAnswers } from "../../../api/agents.ts";
import type { ListedRule } from "../../../api/rules.ts";
import { listRules } from "../../../api/rules.ts";
import { useApi, useApiMutation } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { ConfirmButton } from "../../ui/confirm.tsx";
import { formatCount, plural } from "../../ui/format.ts";
import { AppLink } from "../../ui/link.tsx";

const POLL_MS = 3000;

export const rulePath = (name: string): string => `/evaluators/rules/${encodeURIComponent(name)}`;

/** The figures change as conversations arrive, and while the past is scored. */
export const useRules = (): ReturnType<typeof useApi<typeof listRules>> => useApi(listRules, {}, { poll: POLL_MS });

/** "3 of 40 answers", which leads to those three. */
export function Broken({ rule: { name, target, broken, kept } }: { rule: ListedRule }): ReactNode {
  const text = `${formatCount(broken)} of ${plural(kept + broken, target)}`;
  if (!useSession().can("read") || broken === 0) return text;
  return (
    <AppLink to={`/${target}s`} query={{ metric: name, value: "false" }} inherit underline="always">
      {text}
    </AppLink>
  );
}

export function ApplyToPast(): ReactNode {
  const rescore = useApiMutation(rescoreAnswers, { success: "Rescoring has started. Figures change as it goes." });
  return (
    <ConfirmButton
      size="xs"
      title="Apply the rules to past conversations?"
      message="All custom and built-in rules run again as they are saved now, and replace their earlier results. No model is called. Personal chats have no text, and stay as they are."
      confirmLabel="Apply"
      onConfirm={() => rescore.mutateAsync({ body: {} })}
    >
      Apply to the past
    </ConfirmButton>
  );
}
