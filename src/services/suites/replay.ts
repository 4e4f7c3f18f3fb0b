import { randomUUID } from "node:crypto";
import type { CustomRule } from "../../core/custom-rules/rule.ts";
import type { JudgeRequest } from "../../core/judging/types.ts";
import type { RuleSettings } from "../../core/rules/types.ts";
import { type AgentReply, assertTurn } from "../../core/testing/assertions.ts";
import type { TestCase } from "../../core/testing/case-schema.ts";
import { assertRules, type Exchange } from "../../core/testing/custom-rules.ts";
import { doubtAbout } from "../../core/testing/doubts.ts";
import { type RatingsReply, ratingRequest, ratingsIn, TURNS_PER_CALL } from "../../core/testing/judge-request.ts";
import type { Answered, Replay } from "../../core/testing/results.ts";
import type { TurnRequest } from "../../core/testing/template.ts";

/** The agent gave no answer. The message is a sentence for the user, and holds no secret. */
export class AgentFault extends Error {}

/** Gets one answer, with the time that the agent alone took. Throws an AgentFault, or the signal's reason. */
export type Agent = (request: TurnRequest, signal: AbortSignal) => Promise<AgentReply & { timeMs: number }>;

/** Gives the judge's reply, or why there is none. */
export type Judge = (request: JudgeRequest<RatingsReply>) => Promise<{ reply: RatingsReply } | { error: string }>;

export interface ReplayOptions {
  runId: string;
  /** The name of the suite's agent. */
  agentName: string;
  rules: RuleSettings;
  /** A broken one fails the case. One that this target gives no means to check is left out. */
  projectRules?: readonly CustomRule[];
  signal: AbortSignal;
}

/** Asks a case's questions as a fresh conversation, turn by turn. */
export async function askAgent(testCase: TestCase, agent: Agent, options: ReplayOptions): Promise<Replay> {
  const { runId, rules, signal } = options;
  const conversationId = randomUUID();
  const history: TurnRequest["messages"] = [];
  const answers: Answered[] = [];
  const exchanges: Exchange[] = [];
  let sessionId: TurnRequest["sessionId"];
  for (const [index, caseTurn] of testCase.turns.entries()) {
    signal.throwIfAborted();
    const { question } = caseTurn;
    const turn = index + 1;
    history.push({ role: "user", content: question });
    try {
      const messages = history.map((message) => ({ ...message }));
      const reply = await agent({ question, messages, turn, conversationId, sessionId, runId }, signal);
      sessionId = reply.sessionId ?? sessionId;
      history.push({ role: "assistant", content: reply.answer });
      exchanges.push({ question, reply });
      const { results, unknown } = await assertTurn(caseTurn, turn, reply, rules);
      answers.push({
        answer: reply.answer,
        tools: reply.toolCalls?.map(({ call }) => call.name) ?? [],
        tokens: reply.tokens,
        timeMs: Math.round(reply.timeMs),
        assertions: results,
      });
      const doubt = unknown ?? doubtAbout(testCase, caseTurn, reply, results);
      if (doubt) return { answers, error: `Turn ${turn} could not be checked: ${doubt}` };
    } catch (error) {
      if (!(error instanceof AgentFault)) throw error;
      return { answers, error: `The agent failed in turn ${turn}: ${error.message}` };
    }
  }
  const { results, unknown } = await assertRules(testCase.rules ?? [], options.agentName, exchanges);
  results.push(...(await assertRules(options.projectRules ?? [], options.agentName, exchanges)).results);
  for (const result of results) answers[result.turn - 1]?.assertions.push(result);
  // A rule that is broken fails the case, whatever could not be told about another.
  return unknown === undefined || results.some(({ passed }) => !passed) ? { answers } : { answers, error: unknown };
}

/** Adds to `replay` the ratings that it lacks, or the judge's fault. Safe to call again after `judge` threw. */
export async function rateAnswers({ dimensions, turns }: TestCase, replay: Replay, judge: Judge): Promise<void> {
  if (dimensions.length === 0) return;
  for (let first = 0; first < turns.length && replay.error === undefined; first += TURNS_PER_CALL) {
    const batch = replay.answers.slice(first, first + TURNS_PER_CALL);
    if (batch.every(({ ratings }) => ratings)) continue;
    const judged = turns
      .slice(first, first + TURNS_PER_CALL)
      .map((turn, index) => ({ ...turn, answer: batch[index]?.answer ?? "" }));
    const outcome = await judge(ratingRequest(dimensions, judged));
    const ratings = "error" in outcome ? outcome.error : ratingsIn(outcome.reply, dimensions, batch.length);
    if (typeof ratings === "string") replay.error = `The judge failed: ${ratings}`;
    else for (const [index, answered] of batch.entries()) answered.ratings = ratings[index];
  }
}
