import { z } from "zod";

export const privacySettings = z.object({});
/** What PATCH takes. A nested object is merged with the stored one. */
export const privacyChanges = privacySettings.partial();
export const privacyDefaults: z.output<typeof privacySettings> = {};
