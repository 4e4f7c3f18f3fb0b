import { z } from "zod";

export const reviewsSettings = z.object({
  randomReviewPercent: z.number().min(0).max(100).describe("The share of the other answers that comes to review."),
});
/** What PATCH takes. A nested object is merged with the stored one. */
export const reviewsChanges = reviewsSettings.partial();
export const reviewsDefaults: z.output<typeof reviewsSettings> = { randomReviewPercent: 0 };
