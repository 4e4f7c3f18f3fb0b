import { z } from "zod";

export const budgetSettings = z.object({
  dailyTokenBudget: z
    .number()
    .int()
    .min(0)
    .max(1e12)
    .describe("Input plus output tokens in a project day; 0 for none."),
});
/** What PATCH takes. A nested object is merged with the stored one. */
export const budgetChanges = budgetSettings.partial();
export const budgetDefaults: z.output<typeof budgetSettings> = { dailyTokenBudget: 0 };
