import { z } from "zod";
import { endpoint } from "./endpoint.ts";
import { masking } from "./settings-sections/privacy.ts";

const erased = z.object({
  conversations: z.number(),
  answers: z.number(),
  ratings: z.number().describe("Those that the user gave on other people's RCAs."),
  copies: z.number().describe("Regression entries, test cases and results, pairs of checks, and unscored traces."),
});
export type Erased = z.output<typeof erased>;

const erase = { method: "DELETE", access: "manage", response: erased } as const;

export const deleteConversation = endpoint({
  ...erase,
  path: "/conversations/{id}",
  summary: "Erase a conversation everywhere; its anonymous scores stay",
});

export const deleteUser = endpoint({
  ...erase,
  path: "/users/{userId}",
  summary: "Erase all that an agent's user wrote and rated; anonymous scores stay",
});

export const MAX_SAMPLE_LENGTH = 10_000;

export const postMaskingTrial = endpoint({
  method: "POST",
  path: "/masking/try",
  summary: "Mask a sample, by the project's setting with any changes given; nothing is stored",
  access: "manage",
  body: z.strictObject({ text: z.string().max(MAX_SAMPLE_LENGTH), masking: masking.partial().default({}) }),
  response: z.object({ text: z.string().describe("Its placeholders are not the project's own.") }),
});
