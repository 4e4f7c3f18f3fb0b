import { addProvider, startModel } from "../support/scripted-model.ts";

const READERS = "owner admin reviewer read manage";
const MANAGERS = "owner admin manage";

export const routes = {
  "GET /providers": READERS,
  "POST /providers": MANAGERS,
  "POST /providers/test": MANAGERS,
  "GET /providers/{id}": READERS,
  "PATCH /providers/{id}": { allow: MANAGERS, body: { name: "Renamed" } },
  "DELETE /providers/{id}": MANAGERS,
  "POST /providers/{id}/test": MANAGERS,
  "GET /budget": "owner admin reviewer viewer read manage",
  "GET /usage": "owner admin reviewer viewer read manage",
};

export async function seed(server) {
  return { "/providers/{id}": { id: (await addProvider(server, await startModel())).id } };
}
