export const suitePath = (id: string): string => `/tests/suites/${encodeURIComponent(id)}`;
export const runPath = (id: string): string => `/tests/runs/${encodeURIComponent(id)}`;
export const casePath = (suiteId: string, id: string): string =>
  `${suitePath(suiteId)}/cases/${encodeURIComponent(id)}`;
