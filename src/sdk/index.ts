export { Marksheet } from "./client.ts";
export { MarksheetError } from "./error.ts";
export { scoreConversation } from "./score.ts";
export type {
  ConversationInput,
  ConversationScore,
  Counts,
  MarksheetOptions,
  Prompt,
  PromptOptions,
  PromptStamp,
  ScoreInput,
  ScoreOptions,
  Scores,
  ToolCallInput,
  TurnInput,
} from "./types.ts";
