import type { CheckEstimate, CheckRequest } from "../../api/checks.ts";
import { judgedReplay, replayOf } from "../../core/gate/replay.ts";
import { tokensIn } from "../../core/judging/tokens.ts";
import { totalTokens } from "../../models/types.ts";
import type { Project } from "../../store/projects.ts";
import type { App } from "../context.ts";
import { priceOfRun, type SampleCalls } from "../cost/estimate.ts";
import { expectedTokens } from "../evaluators/ask.ts";
import { firstEvaluatorFor } from "../evaluators/manage.ts";
import { budgetRoom } from "../models/budget.ts";
import { loadSubject } from "./candidates.ts";
import { checkView } from "./check-views.ts";
import { findAnswerers } from "./models.ts";
import { planCheck } from "./plan.ts";

const SAMPLE_SIZE = 25;
const CALLS_A_PAIR = 4;

/** What starting a check would take at most. Tokens are scaled up from the first candidates, which are in random order. */
export async function estimateCheck(
  app: App,
  project: Project,
  id: string,
  request: CheckRequest,
): Promise<CheckEstimate> {
  const { method, conversations, candidates, existing, version, present } = await planCheck(
    app,
    project.key,
    id,
    request,
  );
  const ownModels = candidates.map(({ ownModel }) => ownModel);
  const { byOwnModel, unserved, suggested } = await findAnswerers(app, project.key, ownModels, request);

  const missing = new Set<string>();
  const samples: SampleCalls[] = [];
  let sampled = 0;
  for (const candidate of candidates.slice(0, SAMPLE_SIZE)) {
    const snapshot = (await loadSubject(app.store, project.key, candidate))?.snapshot;
    const evaluator = snapshot && (await firstEvaluatorFor(app.store, project.key, snapshot.source, snapshot.agent));
    if (!snapshot || !evaluator) continue;
    sampled += 1;
    const judging = await expectedTokens(app, evaluator, judgedReplay(present.version.text, snapshot, snapshot.answer));
    samples.push({ choice: evaluator, calls: [judging, judging] });
    for (const { text } of [present.version, version]) {
      const { messages, missingVariables } = replayOf(text, snapshot);
      const inputTokens = messages.reduce((sum, { content }) => sum + tokensIn(content), 0);
      const answering = { inputTokens, outputTokens: tokensIn(snapshot.answer) };
      samples.push({ choice: byOwnModel.get(candidate.ownModel), calls: [answering] });
      for (const name of missingVariables) missing.add(name);
    }
  }
  const times = candidates.length / Math.max(1, sampled);
  const tokens = samples.flatMap(({ calls }) => calls).reduce((sum, call) => sum + totalTokens(call), 0);
  const { tokensLeft } = await budgetRoom(app.store, project, app.now());
  return {
    method,
    conversations,
    pairs: candidates.length,
    regressionCases: candidates.filter(({ regression }) => regression).length,
    calls: candidates.length * CALLS_A_PAIR,
    tokens: Math.round(tokens * times),
    ...(await priceOfRun(app, project, samples, times)),
    tokensLeft: Number.isFinite(tokensLeft) ? Math.floor(tokensLeft) : null,
    models: [...new Set([...byOwnModel.values()].map(({ model }) => model))],
    unservedModels: unserved,
    suggestedModel: suggested,
    missingVariables: [...missing],
    existing: existing ? checkView(existing) : null,
  };
}
