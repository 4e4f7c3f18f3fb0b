import type { Convention } from "./convention.ts";

/** Attributes of our own, for what no convention has and to overrule what one says. */
export const marksheet: Convention = {
  marks: /^marksheet\./,
  labels: {
    sessionId: ["marksheet.conversation.id"],
    userId: ["marksheet.user.id"],
    environment: ["marksheet.environment"],
    agent: ["marksheet.agent"],
    source: ["marksheet.source"],
    channel: ["marksheet.channel"],
    teamId: ["marksheet.team.id"],
    automationId: ["marksheet.automation.id"],
    incidentId: ["marksheet.incident.id"],
    messageId: ["marksheet.message.id"],
    status: ["marksheet.status"],
    answerKind: ["marksheet.kind"],
    skill: ["marksheet.skill.name", "marksheet.skill"],
    skillVersion: ["marksheet.skill.version"],
    promptId: ["marksheet.prompt.id"],
    promptKey: ["marksheet.prompt.key", "marksheet.prompt.name", "marksheet.prompt"],
    promptVersion: ["marksheet.prompt.version"],
  },
  bags: ["marksheet.metadata"],
  promptVariables: ({ attributes }) => attributes["marksheet.prompt.variables"],
};
