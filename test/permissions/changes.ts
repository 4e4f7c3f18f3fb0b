const DASHBOARDS = "owner admin reviewer viewer read manage";

export const routes = { "GET /changes": DASHBOARDS, "GET /markers": DASHBOARDS };
