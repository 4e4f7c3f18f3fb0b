const DASHBOARDS = "owner admin reviewer viewer read manage";
const MANAGERS = "owner admin manage";

export const routes = {
  "GET /rules": DASHBOARDS,
  "POST /rules": MANAGERS,
  "POST /rules/try": MANAGERS,
  "GET /rules/{id}": DASHBOARDS,
  "PATCH /rules/{id}": { allow: MANAGERS, body: { enabled: false } },
  "DELETE /rules/{id}": MANAGERS,
  "GET /rules/{id}/unscored": "owner admin reviewer read manage",
};

export async function seed(server) {
  const { id } = await server.post("/rules", { name: "seeded-custom-rule", expression: "true", inTests: false });
  return { "/rules/{id}": { id } };
}
