import { z } from "zod";

export const toolDefinition = z.object({
  name: z.string(),
  description: z.string().optional(),
  parameters: z.unknown().optional().describe("A JSON Schema, as sent."),
});
export type ToolDefinitionView = z.output<typeof toolDefinition>;

export const briefing = z.object({
  instructions: z.string().optional().describe("The agent's system prompt, where it was sent."),
  tools: z.array(toolDefinition).optional().describe("The tools that the agent was offered, where they were sent."),
});
export type BriefingView = z.output<typeof briefing>;
