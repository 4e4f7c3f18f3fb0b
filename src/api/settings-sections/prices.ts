import { z } from "zod";
import { ownPricesSchema } from "../../core/cost/own-prices.ts";

export const pricesSettings = z.object({
  prices: ownPricesSchema.describe("In US dollars for a million tokens. They come before the list prices."),
});
export const pricesChanges = pricesSettings.partial();
export const pricesDefaults: z.output<typeof pricesSettings> = { prices: [] };
