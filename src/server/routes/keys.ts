import * as api from "../../api/keys.ts";
import { issueKey, listKeys, revokeKey } from "../../services/access/keys.ts";
import { writeProject } from "../../services/context.ts";
import { type Route, route } from "../route.ts";

export const keyRoutes: Route[] = [
  route(api.listKeys, ({ app, project, query }) => listKeys(app, project, query)),
  route(api.createKey, ({ app, project, actor, body }) =>
    writeProject(app, project.key, (tx) => issueKey(app, tx, project, actor, body)),
  ),
  route(api.revokeKey, ({ app, project, actor, params }) => revokeKey(app, project, actor, params.id)),
];
