import { z } from "zod";

export const reviewsSettings = z.object({});
/** What PATCH takes. A nested object is merged with the stored one. */
export const reviewsChanges = reviewsSettings.partial();
export const reviewsDefaults: z.output<typeof reviewsSettings> = {};
