import * as auditApi from "../../api/audit.ts";
import * as api from "../../api/projects.ts";
import { listAuditLog } from "../../services/access/audit.ts";
import { createProject, deleteProject, projectView, renameProject } from "../../services/access/projects.ts";
import { type Route, route } from "../route.ts";

export const projectRoutes: Route[] = [
  route(api.createProject, ({ app, actor, body }) => createProject(app, actor, body.name)),
  route(api.getProject, async ({ project }) => projectView(project)),
  route(api.renameProject, ({ app, project, actor, body }) => renameProject(app, project, actor, body.name)),
  route(api.deleteProject, ({ app, project, actor, query }) => deleteProject(app, project, actor, query.confirm)),
  route(auditApi.listAuditLog, ({ app, project, query }) => listAuditLog(app, project, query)),
];
