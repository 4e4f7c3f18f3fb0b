import { BUILT_IN_INSTRUCTIONS } from "../../core/evaluators/defaults.ts";
import type { Reader } from "../../store/store.ts";

/** What a project's evaluators are told before their rubric. A change to it calls for `raiseEvaluatorVersions`. */
export async function evaluatorInstructions(_reader: Reader, _projectKey: number): Promise<string> {
  return BUILT_IN_INSTRUCTIONS;
}
