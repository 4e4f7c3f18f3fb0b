import { Stack, Text, Textarea } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { BulkDecision } from "../../../api/reviews.ts";
import { EVALUATOR_LIMITS } from "../../../core/evaluators/defaults.ts";
import { ConfirmDialog } from "../../ui/confirm.tsx";
import { plural } from "../../ui/format.ts";

export type Bulk = Omit<BulkDecision, "note"> & { count: number };

interface BulkDialogProps {
  bulk: Bulk;
  onClose: () => void;
  onConfirm: (decision: BulkDecision) => Promise<void>;
}

export function BulkDialog({ bulk: { count, ...bulk }, onClose, onConfirm }: BulkDialogProps): ReactNode {
  const [note, setNote] = useState("");
  const accepts = bulk.decision === "accept";
  const message = (
    <Stack gap="sm">
      <Text>
        {accepts ? "These answers are wrong, and join the regression set." : "These answers are fine."} You can undo it.
      </Text>
      <Textarea
        label={accepts ? "What does a good answer get right?" : "Note"}
        rows={3}
        maxLength={EVALUATOR_LIMITS.noteLength}
        value={note}
        onChange={(event) => setNote(event.currentTarget.value)}
      />
    </Stack>
  );
  return (
    <ConfirmDialog
      opened
      onClose={onClose}
      title={`${accepts ? "Accept" : "Reject"} ${plural(count, "review")}?`}
      message={message}
      confirmLabel={accepts ? "Accept: they are wrong" : "Reject: they are fine"}
      onConfirm={() => onConfirm({ ...bulk, note })}
    />
  );
}
