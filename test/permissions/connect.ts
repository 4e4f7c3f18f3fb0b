export const routes = {
  "GET /connect": "owner admin reviewer viewer ingest read manage",
};
