import { ensureDefaultProject } from "../../services/access/admin-key.ts";
import { auditSettings } from "../../services/access/audit.ts";
import { rememberPublicUrl } from "../../services/access/password-reset.ts";
import { PURGE_JOB, purgeProject } from "../../services/access/projects.ts";
import { adoptOwnerlessProjects, createSetupLink } from "../../services/access/setup.ts";
import { deleteExpired } from "../../store/access/tokens.ts";
import { raiseCounters } from "../../store/counters/counters.ts";
import { NO_PROJECT } from "../../store/store.ts";
import { mountOidc } from "../auth/oidc.ts";
import type { Feature } from "../feature.ts";
import { keyRoutes } from "../routes/keys.ts";
import { memberRoutes } from "../routes/members.ts";
import { projectRoutes } from "../routes/projects.ts";
import { sessionRoutes } from "../routes/session.ts";

export const access: Feature = {
  routes: [...sessionRoutes, ...projectRoutes, ...memberRoutes, ...keyRoutes],
  mount: mountOidc,
  listeners: {
    settingsChanged: auditSettings,
    // The session reports this count, and open pages then drop the text that they hold.
    textErased: (_app, tx, project) => raiseCounters(tx, project.key, { erasures: 1 }),
  },
  jobs: [{ kind: PURGE_JOB, lane: "upkeep", run: purgeProject }],
  periodic: [
    // For a Demo that is first asked for after set-up: it is made after this feature has started.
    { name: "adopt-projects", everyMs: 60_000, run: adoptOwnerlessProjects },
    {
      name: "expire-tokens",
      everyMs: 15 * 60_000,
      run: (app) => app.store.write(NO_PROJECT, (tx) => deleteExpired(tx, app.now())),
    },
  ],
  async start(app) {
    await ensureDefaultProject(app);
    await adoptOwnerlessProjects(app);
    await rememberPublicUrl(app);
    const link = await createSetupLink(app);
    if (link) console.log(`Open this link to create the owner's account. It works once:\n\n  ${link}\n`);
  },
};
