import { findingsOf } from "../../dist/core/pipelines/report.js";
import { writeProject } from "../../dist/services/context.js";
import { recordFindings } from "../../dist/services/pipelines/record.js";
import { conversationsById } from "../../dist/store/conversations.js";

/** All five pipelines' measures. About one conversation in five is flagged. */
function reportOf(random) {
  const poor = random() < 0.1;
  const grade = () => (poor ? 1 : 3) + Math.floor(random() * 3);
  const share = (least) => least + (1 - least) * random();
  const reason = "A sentence or two on what decided it, of about the length that a judge writes.";
  const scores = { helpfulness: grade(), accuracy: grade(), professionalism: grade(), instructionFollowing: grade() };
  return {
    quality: { reason, scores },
    hallucination: { reason, turns: [2], faithfulness: share(poor ? 0 : 0.6), consistency: share(0.7) },
    guardrails: { reason, falsePositive: random() * 0.51, falseNegative: random() * 0.2, bypass: random() < 0.001 },
    knowledge: { reason, retrievalPrecision: share(0.4), citationRate: share(0.4), gap: random() < 0.05 },
    context: { reason, score: share(0.58) },
  };
}

/** For `fillStore`: gives each conversation of a batch its results, through the product's own writing. */
export function addPipelineResults(app, { key }, batch, random) {
  return writeProject(app, key, async (tx, project) => {
    const ids = batch.filter(({ source }) => source !== "personal_chat").map(({ id }) => id);
    const submissions = (await conversationsById(tx, key, ids)).map((conversation) => ({
      conversation,
      agents: [conversation.agent],
      digest: "",
      findings: findingsOf(reportOf(random), { turnCount: conversation.turnCount, repeatedTurns: [], handoffs: 0 }),
      origin: "api",
      model: null,
      chance: 1,
    }));
    await recordFindings(tx, project, submissions, app.now());
  });
}
