import { setTimeout as sleep } from "node:timers/promises";
import { byText } from "../evaluators/support.ts";
import * as otlp from "../support/otlp.ts";
import { chat } from "../support/records.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";

const SENDERS = 8;
const MOST_SECONDS = 120;
const AGENTS = ["support", "billing", "triage"];
const DAY_MS = 86_400_000;

/** An evaluator that draws every answer, on a model that gives the grade which the answer names. */
export async function judgeEverything(server) {
  const model = await startModel(byText);
  await addProvider(server, model);
  const evaluator = await server.post("/evaluators", { name: "Quality", samplePercent: 100 });
  return { model, evaluator };
}

/** The request got no answer, or was told to come again. */
class NotTaken extends Error {}

/**
 * Mixed load from clients that keep the contract: a step is repeated until it is acknowledged, and then noted in
 * `answers` or `decisions`. Most steps are never sent again after that, so nothing makes up for a loss.
 */
export class Traffic {
  /** By answer id: `{agent, text, grade, rating}`. */
  answers = new Map();
  /** By review id: `{answerId, status, note}`. */
  decisions = new Map();
  acknowledged = { send: 0, resend: 0, append: 0, otlp: 0, rating: 0, decision: 0 };
  /** Requests that were not taken, by route and status. */
  refused = { api: {}, otlp: {}, cutOff: 0 };
  /** Responses that the contract does not allow. */
  wrong = [];
  #waiting = [];
  #made = 0;

  /** `servers` are those that are up. The caller keeps the list so. */
  constructor(dice, servers) {
    this.dice = dice;
    this.servers = servers;
  }

  get total() {
    return Object.values(this.acknowledged).reduce((sum, count) => sum + count);
  }

  /** Sends until `done()`. Without `fresh` it only finishes what was begun. */
  async until(done, { fresh = true } = {}) {
    const deadline = Date.now() + MOST_SECONDS * 1000;
    const sender = async () => {
      while (!done() && this.servers.length > 0) {
        if (this.wrong.length > 0) throw new Error(this.wrong.join("\n"));
        if (Date.now() > deadline) throw new Error(`Still waiting, after refusals ${JSON.stringify(this.refused)}.`);
        const step = (fresh && this.dice.chance(0.3) ? undefined : this.#waiting.shift()) ?? (fresh && this.#begin());
        if (!step) return;
        await this.#take(step);
      }
    };
    await Promise.all(Array.from({ length: SENDERS }, sender));
  }

  /** Sends until so many more steps are acknowledged. */
  steps(count) {
    const goal = this.total + count;
    return this.until(() => this.total >= goal);
  }

  async finish() {
    while (this.#waiting.length > 0) await this.until(() => false, { fresh: false });
  }

  async #take(step) {
    try {
      await step.run(this.dice.pick(this.servers), step);
      this.acknowledged[step.kind] += 1;
    } catch (error) {
      if (!(error instanceof NotTaken)) return void this.wrong.push(`${step.kind}: ${error.message}`);
      this.#waiting.push({ ...step, repeated: true });
      await sleep(50);
    }
  }

  #then(kind, run) {
    this.#waiting.push({ kind, run });
  }

  async #checked(route, request, alsoFine) {
    const response = await request.catch(() => {
      this.refused.cutOff += 1;
      throw new NotTaken();
    });
    const { status, headers, body } = response;
    if (status < 300 || status === alsoFine) return response;
    if ((status !== 429 && status !== 503) || !(Number(headers.get("retry-after")) > 0)) {
      throw new Error(`${status} ${JSON.stringify(body)}`);
    }
    this.refused[route][status] = (this.refused[route][status] ?? 0) + 1;
    throw new NotTaken();
  }

  #api(server, ...request) {
    return this.#checked("api", server.request(...request));
  }

  #export(server, spans) {
    const whole = async (response) => ({
      status: response.status,
      headers: response.headers,
      body: await response.text(),
    });
    return this.#checked("otlp", otlp.post(server.url, { body: otlp.exportOf(spans), gzip: true }).then(whole));
  }

  #begin() {
    const number = ++this.#made;
    const id = `chat-${number}`;
    const agent = this.dice.pick(AGENTS);
    const turns = Array.from({ length: 1 + this.dice.below(3) }, (_, index) => {
      const grade = this.dice.pick([1, 3, 4, 4, 5, 5, 5, 5]);
      return { id: `${id}:${index + 1}`, agent, grade, text: `Reply ${index + 1} in ${id}. Worth ${grade}.` };
    });
    const startedAt = new Date(Date.now() - this.dice.below(4) * DAY_MS).toISOString();
    const recordOf = (some) =>
      chat(
        id,
        some.map((turn) => [`What about ${turn.id}?`, turn.text]),
        { agent, startedAt },
      );
    const kind = this.dice.pick(["send", "send", "resend", "append", "otlp"]);
    if (kind === "otlp") return { kind, run: this.#trace(number, id, turns[0]) };
    if (kind === "append") return { kind, run: this.#append(id, turns, recordOf) };
    const send = (some) => async (server) => {
      await this.#api(server, "POST", "/conversations", recordOf(some));
      this.#stored(some);
    };
    if (kind === "send") return { kind, run: send(turns) };
    // The first turn alone and the whole conversation, twice, race each other.
    for (const _ of [1, 2]) this.#then("resend", send(turns));
    return { kind: "send", run: send(turns.slice(0, 1)) };
  }

  #append(id, [turn, ...rest], recordOf) {
    const post = (server) =>
      this.#api(server, "POST", `/conversations/${id}/messages`, recordOf([turn]), { "idempotency-key": turn.id });
    return async (server) => {
      await post(server);
      this.#stored([turn]);
      if (this.dice.chance(0.3)) this.#then("append", post);
      if (rest.length > 0) this.#then("append", this.#append(id, rest, recordOf));
    };
  }

  /** The model's span comes first and its root in a later request, so the first has to outlive a fault. */
  #trace(number, id, turn) {
    const labels = { "session.id": id, "marksheet.agent": turn.agent };
    const times = { start: -number * 1000, end: 5 - number * 1000 };
    const call = otlp.chat([otlp.user(`What about ${turn.id}?`)], otlp.says(turn.text), labels);
    const root = { "gen_ai.operation.name": "invoke_agent", ...labels };
    return async (server) => {
      await this.#export(server, [otlp.span(number, 2, 1, call, times)]);
      this.#then("otlp", async (next) => {
        await this.#export(next, [otlp.span(number, 1, undefined, root, times)]);
        this.#stored([turn]);
      });
    };
  }

  #stored(turns) {
    for (const turn of turns.filter(({ id }) => !this.answers.has(id))) {
      this.answers.set(turn.id, turn);
      if (this.dice.chance(0.3)) this.#then("rating", this.#rate(turn, this.dice.pick(["helpful", "not_helpful"])));
    }
  }

  #rate(turn, rating) {
    return async (server) => {
      await this.#api(server, "PUT", `/answers/${turn.id}/rating`, { rating });
      turn.rating = rating;
      if (rating === "not_helpful") this.#then("decision", this.#decide(turn, this.dice.pick(["accept", "reject"])));
    };
  }

  #decide(turn, decision) {
    const note = `A note on ${turn.id}.`;
    return async (server, { repeated }) => {
      const { review } = (await this.#api(server, "GET", `/answers/${turn.id}`)).body;
      if (!review) throw new Error(`${turn.id} was rated not helpful, but has no review.`);
      // The earlier try may have been stored, with only its response lost.
      const request = server.request("POST", `/reviews/${review.id}/decision`, { decision, note });
      await this.#checked("api", request, repeated ? 409 : undefined);
      this.decisions.set(review.id, { answerId: turn.id, status: `${decision}ed`, note });
    };
  }
}
