import type { Convention } from "./convention.ts";

/** OpenTelemetry's attributes for any kind of software. */
export const general: Convention = {
  marks: /^(?:session|user|enduser)\.id$/,
  labels: {
    sessionId: ["session.id"],
    userId: ["user.id", "enduser.id"],
    environment: ["deployment.environment.name", "deployment.environment"],
    service: ["service.name"],
  },
};
