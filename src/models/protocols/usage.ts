import { z } from "zod";

const MAX_TOKENS = 100_000_000;

/** A count of tokens. One that makes no sense is taken as absent, and is then estimated. */
export const tokenCount = z.number().int().min(0).max(MAX_TOKENS).optional().catch(undefined);
