import { Step } from "./step.ts";

const PHASE = /^(?:tool\.)?(.+)\.(start|success|error|finish|end)$/;

/** Some frameworks, such as BeeAI, send a span for each event of a tool call. Joins those, given in order of time. */
export function joinPhases(tools: readonly Step[]): Step[] {
  const joined: Step[] = [];
  /** The place in `joined` of each tool's latest start. */
  const started = new Map<string, number>();
  for (const step of tools) {
    const [, name, phase] = (step.labels.get("toolName") !== step.name && PHASE.exec(step.name)) || [];
    const index = name === undefined || phase === "start" ? undefined : started.get(name);
    if (name !== undefined && phase === "start") started.set(name, joined.length);
    if (name === undefined || index === undefined) {
      joined.push(step);
      continue;
    }
    const { span } = joined[index] as Step;
    const error = span.error ?? step.error ?? (phase === "error" ? "" : undefined);
    const attributes = { ...step.attributes, ...span.attributes };
    joined[index] = new Step({ ...span, name, end: step.span.end, error, attributes });
  }
  return joined;
}
