import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { stage } from "./support.ts";

test("the example agent's suite passes with no key, and with a judge", async () => {
  const child = spawn(process.execPath, ["examples/agent/serve.mjs"], { cwd: ROOT, env: { PORT: "0" } });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  await expect.poll(() => output).toMatch(/listening on \S+\n/);
  const { judge, write, run } = await stage();
  const text = readFileSync(join(ROOT, "examples/suite.yaml"), "utf8")
    .replace("http://127.0.0.1:8000/v1", /listening on (\S+)/.exec(output)[1])
    .replace("https://api.openai.com/v1", judge.baseUrl);

  write(text);
  expect(await run([], { OPENAI_API_KEY: "" })).toMatchObject({ code: 0, stdout: expect.stringContaining("4 passed") });
  write(text.replace("  dimensions: []\n", ""));
  expect((await run([], { OPENAI_API_KEY: "sk-judge" })).code).toBe(0);
  expect(judge.calls).toHaveLength(4);
});
