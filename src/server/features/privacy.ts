import { deleteConversation, deleteUser, postMaskingTrial } from "../../api/privacy.ts";
import { overlay } from "../../core/json.ts";
import { eraseConversation, eraseUser } from "../../services/privacy/erase.ts";
import { tryMasking } from "../../services/privacy/masking.ts";
import {
  applyRetention,
  RETENTION_JOB,
  startRetention,
  startRetentionEverywhere,
} from "../../services/privacy/retention.ts";
import { noteErasedText, scrubLog } from "../../services/privacy/scrub-log.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";

export const privacy: Feature = {
  routes: [
    route(deleteConversation, ({ app, project, actor, params }) =>
      eraseConversation(app, project.key, actor, params.id),
    ),
    route(deleteUser, ({ app, project, actor, params }) => eraseUser(app, project.key, actor, params.userId)),
    route(postMaskingTrial, async ({ project, body }) => ({
      text: await tryMasking(overlay(project.settings.masking, body.masking), body.text),
    })),
  ],
  listeners: {
    textErased: async (app, tx) => noteErasedText(app, tx),
    async settingsChanged(app, tx, project, { changes }) {
      if ((changes.textRetentionDays ?? changes.scoreRetentionDays) !== undefined)
        await startRetention(app, tx, project);
    },
  },
  jobs: [{ kind: RETENTION_JOB, lane: "upkeep", run: applyRetention }],
  periodic: [
    { name: "retention", everyMs: 300_000, run: startRetentionEverywhere },
    { name: "scrub-log", everyMs: 1000, run: scrubLog },
  ],
};
