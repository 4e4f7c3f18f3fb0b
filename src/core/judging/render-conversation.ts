import type { Message, Transcript } from "../conversation/types.ts";
import type { Json } from "../json.ts";
import { cut } from "./cut.ts";
import { delimit } from "./delimit.ts";
import { renderTurns } from "./render.ts";

/** In characters, each: the agent's instructions, its greeting, the incident's facts and an unanswered message. */
const SIDE_TEXT_LIMIT = 4000;

/** A whole conversation as delimited text. */
export function renderConversation({ opening, turns, trailing }: Transcript, facts: Json | undefined): string {
  const side = (tag: string, text: string): string => text && delimit(tag, cut(text, SIDE_TEXT_LIMIT));
  const textOf = (messages: Message[]): string => messages.map(({ content }) => content).join("\n\n");
  return [
    side("agent_instructions", textOf(opening.filter(({ role }) => role === "system"))),
    side("facts", facts === undefined ? "" : JSON.stringify(facts)),
    side("greeting", textOf(opening.filter(({ role }) => role === "assistant"))),
    renderTurns(turns),
    side("last_user_message", textOf(trailing)),
  ]
    .filter(Boolean)
    .join("\n");
}
