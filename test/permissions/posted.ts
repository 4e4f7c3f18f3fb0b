const MANAGERS = "owner admin manage";

export const routes = {
  "POST /scores": "owner admin ingest manage",
  "GET /scores/waiting": "owner admin reviewer read manage",
  "PATCH /metrics/{id}": { allow: MANAGERS, body: { better: "lower" } },
  "DELETE /metrics/{id}": MANAGERS,
};

export async function seed(server) {
  await server.post("/scores", { conversationId: "seeded-and-awaited", name: "seeded-metric", value: 4 });
  return { "/metrics/{id}": { id: "seeded-metric" } };
}
