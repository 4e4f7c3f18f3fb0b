import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { byText } from "../../evaluators/support.ts";
import { ROOT, scratchFolder } from "../../support/cli.ts";
import { addProvider, startModel } from "../../support/scripted-model.ts";
import { ADMIN_KEY, STORES, startServer, storeLocation } from "../../support/server.ts";
import { expectSoundStore } from "../audit.ts";
import { diceFor, report, SEED, SHORT } from "../form.ts";
import { Traffic } from "../traffic.ts";
import { inScope, withRealIds } from "./scope.ts";

const VENV = join(ROOT, ".venv");
const CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
const EXAMPLES = 25;
const MOST_MS = 1_500_000;

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Gives what the program printed, and fails with that if it does. */
function run(program, args, cwd) {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, timeout: MOST_MS, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error ? reject(new Error(`${program} ended with ${error.code}:\n${stdout}${stderr}`)) : resolve(stdout),
    );
  });
}

async function fill(server, model) {
  await addProvider(server, model);
  const evaluator = await server.post("/evaluators", { name: "Quality", samplePercent: 100 });
  await new Traffic(diceFor("schemathesis"), [server]).steps(150);
  await server.settled();
  await server.post(`/evaluators/${evaluator.id}/grades`, { size: 5 });
  const cases = [{ name: "tracks", turns: [{ question: "Where is order 7?", expected: "In Lyon." }] }];
  await server.post("/suites", { name: "orders", agent: "support", cases });
}

describe.skipIf(SHORT)("Schemathesis", () => {
  beforeAll(async () => {
    if (!existsSync(VENV)) await run("python3", ["-m", "venv", VENV]);
    await run(join(VENV, "bin/python"), ["-m", "pip", "install", "--quiet", "-r", here("requirements.txt")]);
  }, 600_000);

  for (const { store, skip } of STORES) {
    const title = `finds no 500 and no response that breaks its schema, on ${store}`;
    test.concurrent.skipIf(skip)(title, async ({ onTestFinished }) => {
      const [model, location, folder] = [await startModel(byText), await storeLocation(store), scratchFolder()];
      const env = {
        NODE_OPTIONS: `--import ${pathToFileURL(here("loopback-only.mjs"))}`,
        ALLOWED_ADDRESSES: [model.url, location.databaseUrl].flatMap((url) => (url ? new URL(url).host : [])).join(),
      };
      const server = await startServer({ location, env });
      onTestFinished(() => server.stop("SIGKILL"));
      await fill(server, model);

      const whole = await server.get("/openapi.json");
      writeFileSync(join(folder, "whole.json"), JSON.stringify(whole));
      await run(join(VENV, "bin/openapi-spec-validator"), ["whole.json"], folder);

      const { document, leftOut } = inScope(whole);
      await withRealIds(document, server);
      writeFileSync(join(folder, "scope.json"), JSON.stringify(document));
      const args = [
        ...["--no-color", "--config-file", here("schemathesis.toml"), "run", "scope.json", "--url", server.url],
        ...["--header", `Authorization: Bearer ${ADMIN_KEY}`, "--checks", CHECKS, "--phases", "coverage,fuzzing"],
        ...["--max-examples", EXAMPLES, "--seed", SEED, "--max-redirects", 0, "--request-timeout", 60, "--no-shrink"],
        ...["--suppress-health-check", "all", "--warnings", "off", "--generation-database", "none"],
      ];
      const errors = () => server.output().match(/^.*("level":50|Kept from calling).{0,600}/gm) ?? [];
      const output = await run(join(VENV, "bin/schemathesis"), args.map(String), folder).catch((error) => {
        throw new Error([error.message, ...errors().slice(0, 20)].join("\n"));
      });

      expect(errors()).toEqual([]);
      // The key worked to the end.
      await server.get("/overview");
      await expectSoundStore(server);
      const [, requests] = /(\d+) generated/.exec(output);
      const operations = Object.values(document.paths).flatMap(Object.keys).length;
      report(`Schemathesis on ${store}`, { operations, requests: Number(requests), leftOut });
    });
  }
});
