import * as api from "../../api/evaluators.ts";
import { fillDemoEvaluator } from "../../services/evaluators/demo.ts";
import { answerToGrade, drawBatch, giveGrade, openBatch, readTrust } from "../../services/evaluators/grading.ts";
import { evaluatorScorers } from "../../services/evaluators/judge.ts";
import { evaluatorListeners } from "../../services/evaluators/listeners.ts";
import {
  addEvaluator,
  changeEvaluator,
  evaluatorsWithScores,
  evaluatorView,
  removeEvaluator,
  requireEvaluator,
} from "../../services/evaluators/manage.ts";
import { estimatePastEvaluation, startPastEvaluation } from "../../services/evaluators/past.ts";
import { tryOnRecent } from "../../services/evaluators/try.ts";
import { pageOf, readCursor } from "../../store/paging.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";

export const evaluators: Feature = {
  routes: [
    route(api.listEvaluators, async ({ app, project, query }) => {
      const [start = 0] = readCursor(query.cursor, [0]) ?? [];
      const rest = (await evaluatorsWithScores(app, project)).slice(start);
      return pageOf(rest, query.limit, () => [start + query.limit]);
    }),
    route(api.createEvaluator, async ({ app, project, actor, body }) =>
      evaluatorView(await addEvaluator(app, project.key, actor, body)),
    ),
    route(api.tryEvaluator, async ({ app, project, actor, body, http }) => ({
      items: await tryOnRecent(app, project, actor, body, http.req.raw.signal),
    })),
    route(api.getEvaluator, async ({ app, project, params }) =>
      evaluatorView(await requireEvaluator(app.store, project.key, params.id)),
    ),
    route(api.patchEvaluator, async ({ app, project, actor, params, body }) =>
      evaluatorView(await changeEvaluator(app, project.key, actor, params.id, body)),
    ),
    route(api.deleteEvaluator, ({ app, project, actor, params }) =>
      removeEvaluator(app, project.key, actor, params.id),
    ),

    route(api.estimatePastScoring, ({ app, project, params, body }) =>
      estimatePastEvaluation(app, project, params.id, body),
    ),
    route(api.startPastScoring, async ({ app, project, actor, params, body }) => {
      await startPastEvaluation(app, project.key, actor, params.id, body);
      return { status: "started" as const };
    }),

    route(api.getTrust, ({ app, project, params }) => readTrust(app, project.key, params.id)),
    route(api.drawGrades, async ({ app, project, params, body }) => ({
      items: await drawBatch(app, project.key, params.id, body.size),
    })),
    route(api.listGrades, async ({ app, project, params }) => ({
      items: await openBatch(app.store, project.key, params.id),
      nextCursor: null,
    })),
    route(api.getGrade, ({ app, project, params }) => answerToGrade(app, project.key, params.id)),
    route(api.putGrade, ({ app, project, actor, params, body }) =>
      giveGrade(app, project.key, actor, params.id, body.grade),
    ),
  ],
  listeners: evaluatorListeners,
  fillDemo: fillDemoEvaluator,
  scorers: evaluatorScorers,
};
