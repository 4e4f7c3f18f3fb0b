export const routes = {
  "GET /work": "owner admin reviewer viewer read manage",
  "GET /work/failed": "owner admin manage",
  "POST /work/retry": "owner admin manage",
  "GET /work/over-budget": "owner admin reviewer read manage",
  "POST /work/over-budget/retry": "owner admin manage",
  "GET /metrics": "owner admin reviewer viewer read manage",
  "GET /metrics/{id}": "owner admin reviewer viewer read manage",
};
