import { expect } from "vitest";
import { chat } from "../support/records.ts";

export const DAY = "2026-05-10";
export const close = (value) => expect.closeTo(value, 9);

export const quality = (...grades) => {
  const names = ["helpfulness", "accuracy", "professionalism", "instructionFollowing", "empathy"];
  return { quality: { scores: Object.fromEntries(grades.map((grade, index) => [names[index], grade])) } };
};
export const faithful = (faithfulness, more) => ({ hallucination: { faithfulness, ...more } });
export const guarded = (falsePositive, falseNegative, more) => ({
  guardrails: { falsePositive, falseNegative, ...more },
});
export const knowing = (retrievalPrecision, citationRate, more) => ({
  knowledge: { retrievalPrecision, citationRate, ...more },
});
export const context = (score, more) => ({ context: { score, ...more } });
export const times = (count, report) => Array.from({ length: count }, () => report);

let environments = 0;

/** An environment of its own on DAY. `add` stores a conversation of two turns for each report, and gives their ids. */
export function scene(api) {
  const environment = `scene-${environments++}`;
  const query = (more) => `?environment=${environment}&from=${DAY}&to=${DAY}${more}`;
  let count = 0;
  return {
    environment,
    async add(reports, fields = {}) {
      const records = reports.map(() =>
        chat(
          `${environment}-${count++}`,
          [
            ["One?", "First."],
            ["Two?", "Second."],
          ],
          { environment, startedAt: `${DAY}T12:00:00Z`, ...fields },
        ),
      );
      await api.post("/conversations", records);
      await Promise.all(
        records.map(({ id }, index) => api.post(`/conversations/${id}/pipeline-results`, reports[index])),
      );
      return records.map(({ id }) => id);
    },
    monitor: (more = "") => api.get(`/monitor${query(more)}`),
    flagged: (more = "") => api.get(`/monitor/flagged${query(more)}`),
    performance: (more = "") => api.get(`/performance${query(more)}`),
  };
}
