import { Button, Group, Paper, type PaperProps, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { createEvaluator, type EvaluatorView, listEvaluators } from "../../../api/evaluators.ts";
import { listProviders } from "../../../api/providers.ts";
import { DEFAULT_SAMPLE_PERCENT } from "../../../core/evaluators/defaults.ts";
import { SUCCESS } from "../../../core/success/metric.ts";
import { useApi, useApiMutation } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { PlainLink } from "../../ui/link.tsx";
import { Key } from "../../ui/page-header.tsx";
import { ScorePastDialog } from "../evaluators/score-past-dialog.tsx";

interface OfferProps extends Pick<PaperProps, "mt"> {
  onDismiss?: () => void;
}

/** Adds the built-in judge in one click, and then offers to run it over what is already stored. */
export default function SuccessOffer({ onDismiss, mt = "sm" }: OfferProps): ReactNode {
  const { project } = useSession();
  const evaluators = useApi(listEvaluators).data?.items;
  const providers = useApi(listProviders).data?.items;
  const [added, setAdded] = useState<EvaluatorView>();
  const add = useApiMutation(createEvaluator, { success: "Success is judged from now on.", onSuccess: setAdded });
  if (added) return <ScorePastDialog evaluator={added} onClose={() => setAdded(undefined)} />;
  if (project?.demo || !evaluators || !providers || evaluators.some(({ id }) => id === SUCCESS.id)) return null;
  return (
    <Paper component="section" aria-label="Judge success" withBorder px="md" py="xs" mt={mt}>
      <Group justify="space-between" gap="xs">
        <Text c="dimmed" flex={1} miw={240}>
          <Key>Did the agent do its job?</Key> Rules cannot tell. A model can check {DEFAULT_SAMPLE_PERCENT}% of the
          conversations against the agent’s instructions, and send its failures to review.
        </Text>
        {onDismiss && (
          <Button size="xs" variant="subtle" color="gray" onClick={onDismiss}>
            Not now
          </Button>
        )}
        {providers.length === 0 ? (
          <Button size="xs" variant="default" component={PlainLink} to="/settings/providers">
            Add a model
          </Button>
        ) : (
          <Button size="xs" loading={add.isPending} onClick={() => add.mutate({ body: { template: SUCCESS.id } })}>
            Judge success
          </Button>
        )}
      </Group>
    </Paper>
  );
}
