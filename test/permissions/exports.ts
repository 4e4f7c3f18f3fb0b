const READERS = "owner admin reviewer read manage";

export const routes = {
  "GET /exports/conversations": READERS,
  "GET /exports/scores": READERS,
  "GET /exports/conversation-scores": READERS,
  "GET /exports/metric-scores": READERS,
  "GET /exports/answer-metrics": READERS,
  "GET /exports/tool-calls": READERS,
  "GET /exports/reviews": READERS,
  "GET /exports/regression-set": READERS,
};
