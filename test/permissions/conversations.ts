const DASHBOARDS = "owner admin reviewer viewer read manage";
const TEXT = "owner admin reviewer read manage";
const SENDERS = "owner admin ingest manage";
const MANAGERS = "owner admin manage";
const rating = { allow: SENDERS, body: { rating: "not_helpful" } };

export const routes = {
  "POST /conversations": SENDERS,
  "POST /conversations/{id}/messages": {
    allow: SENDERS,
    body: { messages: [{ role: "user", content: "From elsewhere" }] },
    byName: true,
  },
  "GET /conversations": TEXT,
  "GET /conversations/{id}": TEXT,
  "GET /answers": TEXT,
  "GET /answers/{id}": TEXT,

  "PUT /answers/{id}/rating": rating,
  "PUT /messages/{id}/rating": rating,
  "PUT /conversations/{id}/rating": rating,
  "DELETE /answers/{id}/rating": SENDERS,
  "DELETE /messages/{id}/rating": SENDERS,
  "DELETE /conversations/{id}/rating": SENDERS,

  "GET /overview": DASHBOARDS,
  "GET /filters": DASHBOARDS,
  "GET /agents": DASHBOARDS,
  "GET /agents/{name}": { allow: DASHBOARDS, byName: true },
  "PUT /agents/{name}": { allow: MANAGERS, body: { answerFormat: "structured" }, byName: true },
  "POST /rescore": MANAGERS,
  "GET /settings": DASHBOARDS,
  "PATCH /settings": MANAGERS,
};

export async function seed(server) {
  const [id, name, messageId] = ["seeded-conversation", "seeded-agent", "seeded-message"];
  await server.put(`/agents/${name}`, { answerFormat: "cited" });
  await server.post("/conversations", {
    id,
    agent: name,
    messages: [
      { role: "user", content: "Where is my order?" },
      { role: "assistant", id: messageId, content: "It ships today.", rating: "helpful" },
    ],
  });
  return {
    "/conversations/{id}": { id },
    "/answers/{id}": { id: `${id}:1` },
    "/messages/{id}": { id: messageId },
    "/agents/{name}": { name },
  };
}
