import { z } from "zod";

export const budgetSettings = z.object({});
/** What PATCH takes. A nested object is merged with the stored one. */
export const budgetChanges = budgetSettings.partial();
export const budgetDefaults: z.output<typeof budgetSettings> = {};
