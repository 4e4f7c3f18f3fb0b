import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { cli } from "./support/cli.ts";
import { startServer } from "./support/server.ts";

const chat = (id, answer = "Hello.") => ({
  id,
  agent: "old",
  conversations: [
    { from: "human", value: "Hi" },
    { from: "gpt", value: answer },
  ],
});
const lines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");

describe("into a server", () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());
  const run = (input, ...flags) => cli(["import", "-", ...flags], { input, env: server.env });

  test("stores the good records once, under the given agent and environment, and names the bad", async () => {
    const input = gzipSync(lines(chat("a"), { ...chat("b"), ended: "soon" }, chat(undefined)));
    const first = await run(input, "--json", "--agent", "support", "--environment", "staging");
    expect(first.code).toBe(2);
    expect(JSON.parse(first.stdout)).toMatchObject({
      conversations: 2,
      answers: 2,
      rejected: [{ file: "-", line: 2, id: "b" }],
    });
    expect(await server.get("/conversations/a")).toMatchObject({
      agent: "support",
      environment: "staging",
      turns: [{ question: "Hi", answer: "Hello." }],
    });
    await run(input, "--agent", "support", "--environment", "staging");
    expect((await server.get("/answers?agent=support")).items).toHaveLength(2);
  });

  test("sends a file of several batches", async () => {
    const { code, stdout } = await run(
      lines(...Array.from({ length: 50 }, (_, index) => chat(`long-${index}`, "word ".repeat(20_000)))),
    );
    expect([code, stdout]).toEqual([
      0,
      `Imported 50 conversations with 50 answers into ${server.url}. 50 new, 0 changed, 0 unchanged.\n`,
    ]);
  });

  test("a wrong or missing key is a usage error", async () => {
    for (const key of ["wrong", ""]) {
      expect(await run(lines(chat("a")), "--key", key)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("MARKSHEET_KEY"),
      });
    }
  });
});

describe("through a proxy", () => {
  /** `answer` gets a request's lines and the number of requests so far, and gives the status and the body. */
  async function importVia(answer, input, ...flags) {
    const urls = [];
    const proxy = createServer(async (request, response) => {
      const records = Buffer.concat(await request.toArray())
        .toString()
        .split("\n");
      const [status, body] = answer(records, urls.push(request.url));
      if (status === 0) response.destroy();
      else response.writeHead(status, { "retry-after": "0" }).end(JSON.stringify(body));
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    onTestFinished(() => void proxy.close());
    const url = `http://127.0.0.1:${proxy.address().port}/`;
    return { urls, ...(await cli(["import", "-", "--json", "--url", url, "--key", "k", ...flags], { input })) };
  }
  const stored = (records) => [200, { conversations: records.length, answers: records.length, rejected: [] }];

  test("tries again while it is busy, and asks for judges only with --judge", async () => {
    const busy = await importVia(
      (records, count) => (count < 3 ? [count === 1 ? 429 : 503] : stored(records)),
      lines(chat("a")),
    );
    expect(busy).toMatchObject({ code: 0, urls: Array(3).fill("/api/v1/conversations?import=true") });
    expect((await importVia(stored, lines(chat("a")), "--judge")).urls).toEqual([
      "/api/v1/conversations?import=true&judge=true",
    ]);
  });

  test("splits a batch that is too large, and names a refused record by its line in the file", async () => {
    const limited = (records) => (records.join().length > 500 ? [413] : stored(records));
    const { code, stdout } = await importVia(limited, `\n\n${lines(chat("a"), chat("b", "x".repeat(600)), chat("c"))}`);
    expect(code).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ conversations: 2, rejected: [{ line: 4, id: "b" }] });
  });

  test.each([
    [[0], /Could not reach/],
    [[500, { error: { code: "internal", message: "Disk full." } }], /Disk full/],
    [[503], /answered 503/],
    [[200, { hello: 1 }], /Is it Marksheet/],
  ])("exits with 3 on %j", async (reply, message) => {
    expect(await importVia(() => reply, lines(chat("a")))).toMatchObject({
      code: 3,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});
