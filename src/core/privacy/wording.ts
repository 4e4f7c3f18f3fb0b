import { count } from "../rules/wording.ts";

/** What an erasure removed, in a sentence. */
export function describeErased(erased: Record<"conversations" | "answers" | "ratings" | "copies", number>): string {
  const { conversations, answers, ratings, copies } = erased;
  if (conversations + ratings + copies === 0) return "Nothing is stored under that id.";
  const chats = `${count(conversations, "conversation", "conversations")} with ${count(answers, "answer", "answers")}`;
  return `Erased ${chats}, ${count(ratings, "rating", "ratings")} elsewhere and ${count(copies, "copy", "copies")}.`;
}
