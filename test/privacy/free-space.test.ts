// @module-tag full
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/core/stats/random.ts";
import { otherProject, signedInUser } from "../support/access.ts";
import { assistant, user } from "../support/records.ts";
import { startServer } from "../support/server.ts";
import { expectSoundStore, select } from "./support.ts";

const CHATS = 1500;
const USERS = 10;
const longAgo = new Date(Date.now() - 5 * 86_400_000).toISOString();

/** How often `word` stands in the bytes of SQLite's files. */
function timesInFiles({ data }, word) {
  const files = ["marksheet.db", "marksheet.db-wal"].map((name) => join(data, name)).filter(existsSync);
  return files.reduce((times, file) => times + readFileSync(file, "latin1").split(word).length - 1, 0);
}

const goes = (number) => number % 2 === 0;

/**
 * Sends chats mid-turn and again when answered. Their rows shrink and grow, so SQLite moves them between pages. The
 * text of every second one is the word "zqgone", and that of the others "zqkept".
 */
async function sendMovingRows(clientOf, fieldsOfThoseThatGo = {}) {
  const random = seededRandom(7);
  const chats = Array.from({ length: CHATS }, (_, number) => {
    const text = () => (goes(number) ? "zqgone." : "zqkept.").repeat(3 + Math.floor(random() * 120));
    const about = { id: `chat-${number}`, userId: `user-${number % USERS}`, ...(goes(number) && fieldsOfThoseThatGo) };
    return { ...about, messages: [user(text()), assistant(text()), user(text()), assistant(text())] };
  });
  for (const length of [1, 2, 3, 4]) {
    const order = chats.map((_, number) => [random(), number]).sort(([a], [b]) => a - b);
    for (const client of new Set([clientOf(0), clientOf(1)])) {
      const own = order.flatMap(([, number]) => (clientOf(number) === client ? chats[number] : []));
      await client.post(
        "/conversations",
        own.map((chat) => ({ ...chat, messages: chat.messages.slice(0, length) })),
      );
    }
  }
  return chats;
}

async function serverWithMovedRows(fieldsOfThoseThatGo) {
  const server = await startServer();
  onTestFinished(() => server.stop());
  return { server, chats: await sendMovingRows(() => server, fieldsOfThoseThatGo) };
}

async function eraseHalf(server) {
  for (let number = 0; number < USERS; number++) if (goes(number)) await server.delete(`/users/user-${number}`);
}

async function expectOverwritten(server, chats) {
  await server.settled();
  expect(timesInFiles(server.location, "zqgone")).toBe(0);
  const stored = await select(
    server.location,
    `select question, answer from answers join turns on "answerKey" = key
      where "conversationId" not like 'live-%' order by "conversationId", number`,
  );
  const kept = chats.filter((_, number) => !goes(number)).sort((a, b) => (a.id < b.id ? -1 : 1));
  expect(stored.flatMap(({ question, answer }) => [question, answer])).toEqual(
    kept.flatMap(({ messages }) => messages.map(({ content }) => content)),
  );
  await expectSoundStore(server.location);
}

test("erased text leaves the free space of pages, while traffic goes on", async () => {
  const { server, chats } = await serverWithMovedRows();
  let erasing = true;
  const traffic = (async () => {
    for (let number = 0; erasing; number++) {
      await server.post(`/conversations/live-${number % 40}/messages`, [user("zqkept"), assistant("zqkept")]);
    }
  })();
  await eraseHalf(server);
  await server.settled();
  erasing = false;
  await traffic;
  await expectOverwritten(server, chats);
});

test("so does expired text", { tags: "full" }, async () => {
  const { server, chats } = await serverWithMovedRows({ startedAt: longAgo });
  await server.patch("/settings", { textRetentionDays: 2 });
  await expectOverwritten(server, chats);
});

test("so does the text of chats that turn personal", { tags: "full" }, async () => {
  const { server, chats } = await serverWithMovedRows();
  const personal = chats.filter((_, number) => goes(number)).map((chat) => ({ ...chat, source: "personal_chat" }));
  await server.post("/conversations", personal);
  await expectOverwritten(server, chats);
});

test("so does the text of a deleted project", { tags: "full" }, async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const owner = await signedInUser(server);
  const other = await otherProject(server);
  const chats = await sendMovingRows((number) => (goes(number) ? other : server));
  await owner.inProject(other.id).delete(`/project?confirm=${other.id}`);
  // Its jobs belong to no project, so no route counts them.
  await expect.poll(() => select(server.location, "select kind from jobs"), { timeout: 50_000 }).toEqual([]);
  await expectOverwritten(server, chats);
});

test("the work stays pending behind a long read, and a killed server takes it up again", async () => {
  const { server, chats } = await serverWithMovedRows();
  const reader = new DatabaseSync(join(server.location.data, "marksheet.db"), { readOnly: true });
  reader.exec("begin; select count(*) from turns");
  await eraseHalf(server);
  await server.post("/conversations", { id: "meanwhile", messages: [user("Hello")] });
  expect(await server.get("/work")).toMatchObject({ pending: 1 });
  await server.stop("SIGKILL");
  reader.close();
  const restarted = await startServer({ location: server.location });
  onTestFinished(() => restarted.stop());
  await expectOverwritten(restarted, chats);
});
