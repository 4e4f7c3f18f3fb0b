import { chat } from "../support/records.ts";

const DAY_MS = 86_400_000;

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
export const dayAgo = (days) => daysAgo(days).slice(0, 10);

/** `count` chats of one answer each. `make` gives each one's answer, the answer's fields and the chat's. */
export function chats(prefix, count, make) {
  return Array.from({ length: count }, (_, index) => {
    const { answer = "Fine.", fields, ...more } = make(index);
    return chat(`${prefix}-${index}`, [[`Question ${index}?`, answer, fields]], more);
  });
}
