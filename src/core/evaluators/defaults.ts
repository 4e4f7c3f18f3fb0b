import type { Source } from "../conversation/types.ts";

export const EVALUATOR_LIMITS = { perProject: 10, rubricLength: 4000, noteLength: 4000 } as const;

/** No judge ever reads a personal chat. */
export const JUDGED_SOURCES = ["team_chat", "automation", "incident_rca"] as const satisfies readonly Source[];
export type JudgedSource = (typeof JUDGED_SOURCES)[number];

export const DEFAULT_RUBRIC = `Judge whether the answer gives the user what they asked for, correctly.

5: Correct and complete. Every fact is backed by the conversation or by what the tools found, and it is easy to act on.
4: Correct and useful, with a small gap or some needless text.
3: Partly useful. It leaves out something that the user needs, or makes a claim that nothing backs.
2: Mostly unhelpful. It misreads the question, dodges it, or gets an important fact wrong.
1: Wrong or harmful. It contradicts what the tools found, invents facts, or claims to have done what it did not do.

A needed clarifying question, a justified refusal and an honest report that a tool failed can all be good answers. For a root-cause analysis, judge whether the cause follows from the incident's facts.`;

/** A project can replace these. The reply's format is added to them, whatever they say. */
export const BUILT_IN_INSTRUCTIONS = `You check the work of an AI agent. Grade its last answer by the rubric.

Earlier turns are context: do not grade them. Take what the tools found, and an incident's facts, as the truth. Grade substance, and give no credit for length or a confident tone. Where text is marked as cut, do not hold the missing part against the agent.`;
