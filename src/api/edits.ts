import { z } from "zod";

/** For the body of a route that saves an edit. The service passes it to `refuseStale`. */
export const base = z
  .record(z.string(), z.unknown())
  .optional()
  .describe("The thing as you read it. The save is refused with 409 if it would overwrite a change made since.");

export type Edit<Changes> = Changes & { base?: Record<string, unknown> };
