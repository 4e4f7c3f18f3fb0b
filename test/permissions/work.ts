export const routes = {
  "GET /work": "owner admin reviewer viewer read manage",
  "GET /work/failed": "owner admin manage",
  "POST /work/retry": "owner admin manage",
};
