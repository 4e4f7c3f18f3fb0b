export const routes = { "GET /cost": "owner admin reviewer viewer read manage" };
