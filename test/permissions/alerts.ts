const READERS = "owner admin reviewer read manage";
const MANAGERS = "owner admin manage";

export const routes = {
  "POST /alerts": MANAGERS,
  "GET /alerts": READERS,
  "POST /alerts/preview": READERS,
  "GET /alerts/{id}": READERS,
  "PATCH /alerts/{id}": { allow: MANAGERS, body: { name: "Taken over" } },
  "DELETE /alerts/{id}": MANAGERS,
  "POST /alerts/{id}/check": MANAGERS,
  "GET /alerts/{id}/history": READERS,
  "GET /alert-deliveries": READERS,
  "POST /alert-destinations": MANAGERS,
  "GET /alert-destinations": READERS,
  "DELETE /alert-destinations/{id}": MANAGERS,
  "POST /alert-destinations/{id}/test": MANAGERS,
};

export async function seed(server) {
  const destinations = [{ kind: "webhook", url: `${server.url}/healthz` }];
  const alert = await server.post("/alerts", { metric: "rules", enabled: false, destinations });
  return { "/alerts/{id}": { id: alert.id }, "/alert-destinations/{id}": { id: alert.destinations[0].id } };
}
