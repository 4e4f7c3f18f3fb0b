/**
 * Holds every route to its permission and its project. Each feature lists its routes in a file of test/permissions/:
 *
 * - `routes`: for each "METHOD /path", who may call it, written by hand and not derived from the source. That is
 *   "anyone", "signed-in", or some of the roles and key scopes: "owner admin reviewer viewer ingest read manage".
 *   The long form is `{allow, body, query, byName}`: a valid body and query, for trying the route on another project's
 *   things, and `byName` where the route answers for, or creates, a thing of that name in the caller's own project.
 * - `seed(server)`, optional: creates things in the project `default`, and gives their path parameters, as in
 *   `{"/keys/{id}": {id}}`. They also serve every longer path. A value of 8 characters or more is looked for in lists.
 */
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { keyWith, otherProject, signedInUser } from "./support/access.ts";
import { apiClient, STORES, startServer } from "./support/server.ts";

const ROLES = ["owner", "admin", "reviewer", "viewer"];
const SCOPES = ["ingest", "read", "manage"];
const OUTSIDERS = ["member of another project", "key of another project"];
const EVERYONE = ["nobody", ...ROLES, ...SCOPES, ...OUTSIDERS];
const GROUPS = { anyone: EVERYONE, "signed-in": [...ROLES, "member of another project"] };

const folder = new URL("./permissions/", import.meta.url);
const tables = await Promise.all(readdirSync(folder).map((file) => import(new URL(file, folder).href)));
const rows = tables
  .flatMap((table) => Object.entries(table.routes))
  .map(([route, row]) => {
    const [method, path] = route.split(" ");
    return { route, method, path, ...(typeof row === "string" ? { allow: row } : row) };
  })
  // Trying this one signs everybody out.
  .sort((a, b) => Number(a.route === "DELETE /session") - Number(b.route === "DELETE /session"));

function urlOf({ path, query }, params) {
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name] ?? "missing"));
  return query ? `${filled}?${new URLSearchParams(query)}` : filled;
}

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("every route", () => {
    let server;
    let other;
    const callers = {};
    const seeded = {};
    beforeAll(async () => {
      server = await startServer({ store });
      other = await otherProject(server);
      for (const table of tables) Object.assign(seeded, await table.seed?.(server));
      for (const role of ROLES) callers[role] = await signedInUser(server, role);
      for (const scope of SCOPES) callers[scope] = await keyWith(server, [scope]);
      callers.nobody = apiClient(server.url, { "x-marksheet-project": "default" });
      callers[OUTSIDERS[0]] = (await signedInUser(other, "admin")).inProject("default");
      callers[OUTSIDERS[1]] = apiClient(server.url, {
        authorization: `Bearer ${other.key}`,
        "x-marksheet-project": "default",
      });
    });
    afterAll(() => server.stop());

    test("is in exactly one table, which agrees with OpenAPI on whether it belongs to a project", async () => {
      const { paths } = await server.get("/openapi.json");
      const kinds = { public: "anyone", user: "signed-in" };
      const served = Object.entries(paths).flatMap(([path, operations]) =>
        Object.entries(operations).map(
          ([method, operation]) =>
            `${method.toUpperCase()} ${path.replace("/api/v1", "")}: ${kinds[operation["x-access"]] ?? "project"}`,
        ),
      );
      const listed = rows.map(({ route, allow }) => `${route}: ${allow in GROUPS ? allow : "project"}`);
      expect(listed.sort()).toEqual(served.sort());
    });

    test("keeps a project's things from every other project", async () => {
      const paramsFor = (path) => {
        const prefixes = Object.keys(seeded).filter((prefix) => `${path}/`.startsWith(`${prefix}/`));
        return seeded[prefixes.sort().at(-1)];
      };
      const read = async (client, row) =>
        JSON.stringify((await client.request("GET", urlOf(row, paramsFor(row.path)))).body);
      const lists = rows.filter(
        ({ method, path, allow }) => method === "GET" && !path.includes("{") && !(allow in GROUPS),
      );
      const onThings = rows.filter(({ path }) => paramsFor(path));
      const gets = onThings.filter(({ method }) => method === "GET");
      const readAll = (client, some) => Promise.all(some.map((row) => read(client, row)));

      await server.settled();
      const before = await readAll(server, gets);
      const ours = [...(await readAll(server, lists)), ...before].join();
      const theirs = (await readAll(other, lists)).join();
      for (const value of Object.values(seeded).flatMap(Object.values)) {
        if (String(value).length < 8) continue;
        expect(ours, "a seeded thing must show in its own project").toContain(value);
        expect(theirs).not.toContain(value);
      }

      // Those that may create a thing of the same name go last.
      for (const row of onThings.sort((a, b) => Number(a.byName ?? 0) - Number(b.byName ?? 0))) {
        const url = urlOf(row, paramsFor(row.path));
        const { status, body } = await other.request(row.method, url, row.body);
        if (row.method === "GET") {
          const own = await server.request("GET", url);
          expect(own.status, `${row.route} in its own project`).toBe(200);
          expect(body, row.route).not.toEqual(own.body);
        }
        expect(row.byName ? [200, 201, 404] : [404], `${row.route}: ${JSON.stringify(body)}`).toContain(status);
      }
      expect(await readAll(server, gets)).toEqual(before);
    });

    test.for(rows)("$route is for $allow", async ({ method, path, allow }) => {
      const allowed = GROUPS[allow] ?? allow.split(" ");
      expect(EVERYONE).toEqual(expect.arrayContaining(allowed));
      // With a broken body and no such thing, a call that is let in changes nothing.
      const call = [method, urlOf({ path }, {}), method === "GET" ? undefined : "{"];
      const outcomes = {};
      const expected = {};
      await Promise.all(
        EVERYONE.map(async (name) => {
          const { status } = await callers[name].request(...call);
          outcomes[name] = status === 401 || status === 403 || status >= 500 ? status : "let in";
          expected[name] = allowed.includes(name) ? "let in" : name === "nobody" ? 401 : 403;
        }),
      );
      expect(outcomes).toEqual(expected);
    });
  });
});
