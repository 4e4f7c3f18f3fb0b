import type { ReactNode } from "react";
import { type ConversationView, getConversation } from "../../../api/conversations.ts";
import { useApi } from "../../api/hooks.ts";
import { Evaluations, pollFor } from "./evaluations-panel.tsx";

export default function ConversationPanel({ conversation }: { conversation: ConversationView }): ReactNode {
  const { id, evaluations } = conversation;
  useApi(getConversation, { params: { id } }, pollFor(evaluations));
  return <Evaluations evaluations={evaluations} />;
}
