import { isDrawn } from "../stats/hash-draw.ts";

/** Whether a conversation's grades are kept from the drafting. It never changes, so no draft has seen a held one. */
export const isHeld = (conversationId: string): boolean => isDrawn(50, conversationId, "held half");
