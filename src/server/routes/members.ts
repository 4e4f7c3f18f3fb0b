import * as api from "../../api/members.ts";
import { invite, listInvitations, withdrawInvitation } from "../../services/access/invitations.ts";
import { changeRole, listMembers, removeMember } from "../../services/access/members.ts";
import { type Route, route } from "../route.ts";

export const memberRoutes: Route[] = [
  route(api.listMembers, ({ app, project, query }) => listMembers(app, project, query)),
  route(api.changeRole, ({ app, project, actor, params, body }) =>
    changeRole(app, project, actor, params.id, body.role),
  ),
  route(api.removeMember, ({ app, project, actor, params }) => removeMember(app, project, actor, params.id)),
  route(api.listInvitations, ({ app, project, query }) => listInvitations(app, project, query)),
  route(api.invite, ({ app, project, actor, body }) => invite(app, project, actor, body)),
  route(api.withdrawInvitation, ({ app, project, actor, params }) =>
    withdrawInvitation(app, project, actor, params.id),
  ),
];
