const DASHBOARDS = "owner admin reviewer viewer read manage";
const TEXT = "owner admin reviewer read manage";
const MANAGERS = "owner admin manage";

export const routes = {
  "POST /conversations/{id}/pipeline-results": {
    allow: "owner admin ingest manage",
    body: { context: { score: 0.1 } },
  },
  "GET /conversations/{id}/pipeline-results": TEXT,
  "POST /pipelines/estimate": MANAGERS,
  "POST /pipelines/run": MANAGERS,
  "GET /monitor": DASHBOARDS,
  "GET /monitor/flagged": TEXT,
  "GET /performance": DASHBOARDS,
};

export async function seed(server) {
  const id = "seeded-flagged-conversation";
  const messages = [
    { role: "user", content: "Where is my order?" },
    { role: "assistant", content: "On the moon." },
  ];
  await server.post("/conversations", { id, messages });
  await server.post(`/conversations/${id}/pipeline-results`, {
    hallucination: { faithfulness: 0, reason: "Made up." },
  });
  return { "/conversations/{id}/pipeline-results": { id } };
}
