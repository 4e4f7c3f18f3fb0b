import { IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { deleteConversation } from "../../../api/privacy.ts";
import { useApiMutation } from "../../api/hooks.ts";
import type { SlotProps } from "../../feature.ts";
import { ConfirmButton } from "../../ui/confirm.tsx";
import { useGo } from "../../ui/url.ts";
import { ERASURE_WARNING } from "./erase-form.tsx";

export default function EraseConversation({ conversation: { id } }: SlotProps["conversationActions"]): ReactNode {
  const go = useGo();
  const erase = useApiMutation(deleteConversation, {
    success: "The conversation is erased.",
    onSuccess: () => go("/conversations"),
  });
  return (
    <ConfirmButton
      leftSection={<IconTrash size={15} />}
      title="Erase this conversation?"
      message={`Its text ${ERASURE_WARNING}`}
      confirmLabel="Erase for good"
      danger
      onConfirm={() => erase.mutateAsync({ params: { id } })}
    >
      Erase
    </ConfirmButton>
  );
}
