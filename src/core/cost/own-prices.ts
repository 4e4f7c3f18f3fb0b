import { z } from "zod";
import { LIMITS } from "../limits.ts";

export const MOST_OWN_PRICES = 200;

const dollars = z.number().min(0).max(100_000);

/** A project's own price for a model, in US dollars for a million tokens. */
export const ownPriceSchema = z.strictObject({
  /** In any letter case. A `*` at the end stands for any ending. */
  model: z.string().trim().min(1).max(LIMITS.nameLength),
  input: dollars,
  output: dollars,
  /** As `input` where these are left out. */
  cachedInput: dollars.optional(),
  cacheWrite: dollars.optional(),
});

export const ownPricesSchema = z.array(ownPriceSchema).max(MOST_OWN_PRICES);

export type OwnPrice = z.output<typeof ownPriceSchema>;
