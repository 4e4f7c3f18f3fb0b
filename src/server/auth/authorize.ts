import type { Access } from "../../api/endpoint.ts";
import { PERMISSIONS } from "../../core/access/permissions.ts";
import { found, UserError } from "../../core/errors.ts";
import type { Actor, App } from "../../services/context.ts";
import { type Project, projectById } from "../../store/projects.ts";
import type { Http } from "../route.ts";

/** Says who is calling and in which project, or throws if they may not. */
export async function authorize(app: App, http: Http, access: Access): Promise<{ actor?: Actor; project?: Project }> {
  if (access === "public") return {};
  if (!app.config.adminKey || http.req.header("authorization") !== `Bearer ${app.config.adminKey}`) {
    throw new UserError("unauthorized", "Send a key as Authorization: Bearer.");
  }
  const project = found(await projectById(app.store, "default"), "default project");
  return { project, actor: { kind: "key", id: "admin", name: "Admin key", permissions: PERMISSIONS } };
}
