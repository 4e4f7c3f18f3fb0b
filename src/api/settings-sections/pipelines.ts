import { z } from "zod";

export const pipelinesSettings = z.object({});
/** What PATCH takes. A nested object is merged with the stored one. */
export const pipelinesChanges = pipelinesSettings.partial();
export const pipelinesDefaults: z.output<typeof pipelinesSettings> = {};
