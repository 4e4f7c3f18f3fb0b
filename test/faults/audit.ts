import { expect, vi } from "vitest";
import { cli } from "../support/cli.ts";
import { storeVariables } from "../support/server.ts";

const RANGE = "days=30";

export async function exported(server, kind) {
  const lines = (await server.get(`/exports/${kind}`)).split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

/** Compares two lists of lines, and names the few that differ. A line that stands twice is a surplus. */
function expectSame(what, found, expected) {
  const missing = new Set(expected);
  const surplus = found.filter((line) => !missing.delete(line));
  const some = (lines) => ({ count: lines.length, first: lines.slice(0, 5) });
  expect({ missing: some([...missing]), surplus: some(surplus) }, what).toEqual({
    missing: some([]),
    surplus: some([]),
  });
}

export async function expectSoundStore({ location }) {
  const { code, stdout, stderr } = await cli(["doctor", "--data", location.data, "--json"], {
    env: storeVariables(location),
  });
  expect(code, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout).daysRecounted).toBeGreaterThan(0);
}

/** Holds the store to exactly what `traffic` had acknowledged. Gives how long the remaining jobs took, in seconds. */
export async function audit(server, traffic, evaluator) {
  await traffic.finish();
  expect(traffic.wrong).toEqual([]);
  const start = Date.now();
  await vi.waitFor(async () => expect((await server.get("/work")).pending).toBe(0), {
    timeout: 240_000,
    interval: 200,
  });
  const seconds = Math.round((Date.now() - start) / 1000);
  expect((await server.get("/work/failed")).items).toEqual([]);

  const answers = [...traffic.answers.values()];
  const conversations = await exported(server, "conversations");
  expectTextAndRatings(conversations, answers);
  await expectDecisions(server, traffic.decisions);
  const rows = await exported(server, "scores");
  expectSame(
    "score rows",
    rows.map((row) => `${row.chat_id} ${answerOf(row)} ${row.scorer} ${row.scorer_kind === "rules" ? "" : row.score}`),
    answers.flatMap(({ id, grade }) => {
      const answer = `${id.split(":")[0]} ${id}`;
      return [`${answer} rules `, `${answer} ${evaluator.id} ${(grade - 1) / 4}`];
    }),
  );
  await expectRollups(server, rows, conversations.length, answers);
  await expectSoundStore(server);
  return seconds;
}

/** A traced answer goes by its trace's id, and is its conversation's only one. */
const answerOf = (row) => (row.target_id.includes(":") ? row.target_id : `${row.chat_id}:1`);

function expectTextAndRatings(conversations, answers) {
  const found = conversations.flatMap(({ id, messages }) =>
    messages
      .filter(({ role }) => role === "assistant")
      .map(({ content, rating }, index) => `${id}:${index + 1} ${content} ${rating}`),
  );
  expectSame(
    "answers and ratings",
    found,
    answers.map(({ id, text, rating }) => `${id} ${text} ${rating}`),
  );
}

async function expectDecisions(server, decisions) {
  const line = ({ answerId, status, note }) => `${answerId} ${status} ${note}`;
  const made = [...decisions.values()];
  const reviews = await exported(server, "reviews");
  expectSame("decisions", reviews.filter(({ status }) => status !== "waiting").map(line), made.map(line));
  expectSame(
    "the regression set",
    (await exported(server, "regression-set")).map(({ answerId }) => answerId),
    made.filter(({ status }) => status === "accepted").map(({ answerId }) => answerId),
  );
}

function recount(rows) {
  const of = (kind) => rows.filter((row) => row.scorer_kind === kind);
  const mean = (some) => expect.closeTo((100 * some.reduce((sum, row) => sum + row.score, 0)) / some.length, 6);
  const [rules, judged] = [of("rules"), of("evaluator")];
  return {
    answers: rules.length,
    rulesCount: rules.length,
    rulesMean: mean(rules),
    evaluatorCount: judged.length,
    evaluatorMean: mean(judged),
  };
}

async function expectRollups(server, rows, conversations, answers) {
  const overview = await server.get(`/overview?${RANGE}`);
  const rated = (rating) => answers.filter((answer) => answer.rating === rating).length;
  expect(overview).toMatchObject({
    ...recount(rows),
    conversations,
    helpful: rated("helpful"),
    notHelpful: rated("not_helpful"),
  });
  for (const day of overview.days.filter((each) => each.answers > 0)) {
    expect(day).toMatchObject(recount(rows.filter(({ timestamp }) => timestamp.startsWith(day.day))));
  }
  expect(overview.byAgent.length).toBe(new Set(answers.map(({ agent }) => agent)).size);
  for (const group of overview.byAgent) {
    expect(group).toMatchObject(recount(rows.filter(({ agent }) => agent === group.value)));
  }
}
