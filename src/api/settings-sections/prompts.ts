import { z } from "zod";

export const promptsSettings = z.object({});
/** What PATCH takes. A nested object is merged with the stored one. */
export const promptsChanges = promptsSettings.partial();
export const promptsDefaults: z.output<typeof promptsSettings> = {};
