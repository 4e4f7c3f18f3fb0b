import { randomUUID } from "node:crypto";
import { apiClient } from "./server.ts";

export const PASSWORD = "a long test password";

export const tokenOf = (link) => new URL(link).hash.slice(1);

/** The latest set-up link that a server printed. */
export const setupLink = (server) =>
  server
    .output()
    .match(/\S+\/setup#\w+/g)
    ?.at(-1);

/** A client for the session that a response opened, with `cookie: {name, value}` for a browser. */
export function sessionFrom(server, response, projectId = "default") {
  if (response.status >= 300) throw new Error(`No session: ${response.status} ${JSON.stringify(response.body)}`);
  const [pair] = response.headers.getSetCookie().at(-1).split(";");
  const [name, value] = pair.split("=");
  const inProject = (id) => apiClient(server.url, { cookie: pair, "x-marksheet-project": id });
  return { ...inProject(projectId), inProject, url: server.url, cookie: { name, value }, user: response.body?.user };
}

/** A new member of the client's project, who came by an invitation. `server` may also be `otherProject`'s client. */
export async function signedInUser(server, role = "owner", email = `${role}-${randomUUID().slice(0, 8)}@example.com`) {
  const { link } = await server.post("/invitations", { email, role });
  const account = { token: tokenOf(link), name: `Test ${role}`, password: PASSWORD };
  const response = await apiClient(server.url).request("POST", "/invitations/accept", account);
  return sessionFrom(server, response, response.body.projects?.[0].id);
}

function keyClient(server, key) {
  const env = { MARKSHEET_URL: server.url, MARKSHEET_KEY: key };
  return { ...apiClient(server.url, { authorization: `Bearer ${key}` }), url: server.url, key, env };
}

/** A client with a new key of the same project, with that key's `id`, the `key` itself, and `env` for the CLI. */
export async function keyWith(server, scopes) {
  const { id, key } = await server.post("/keys", { name: scopes.join(" and "), scopes });
  return { ...keyClient(server, key), id, key };
}

/** A client with a `manage` key of a new project, whose `id` it has. The owners of `default` so far own it too. */
export async function otherProject(server) {
  const { id, key } = await server.post("/projects", { name: "Other" });
  return { ...keyClient(server, key), id, key };
}
