const READERS = "owner admin reviewer read manage";

export const routes = {
  "POST /query": { allow: READERS, body: { sql: "select 1" } },
  "GET /query/tables": READERS,
};
