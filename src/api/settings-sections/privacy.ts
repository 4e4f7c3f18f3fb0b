import { z } from "zod";

const retentionDays = z.number().int().min(0).max(36_500).describe("0 keeps for ever.");

export const privacySettings = z.object({ textRetentionDays: retentionDays, scoreRetentionDays: retentionDays });
/** What PATCH takes. A nested object is merged with the stored one. */
export const privacyChanges = privacySettings.partial();
export const privacyDefaults: z.output<typeof privacySettings> = { textRetentionDays: 0, scoreRetentionDays: 0 };
