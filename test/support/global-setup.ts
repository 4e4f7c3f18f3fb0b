import { removeFolder, scratchFolder } from "./cli.ts";
import { chromium, corpus, initdb } from "./needs.ts";
import { startPostgres } from "./postgres.ts";

export default async function setup(project) {
  const given = process.env.MARKSHEET_TEST_DATABASE_URL;
  const postgres = given || !initdb ? undefined : await startPostgres();
  const postgresUrl = given || postgres?.url;
  project.provide("postgresUrl", postgresUrl);

  const missing = [!chromium && "Chromium", !postgresUrl && "PostgreSQL"].filter(Boolean);
  if (missing.length > 0 && process.env.MARKSHEET_TEST_REQUIRE_ALL) {
    await postgres?.remove();
    throw new Error(`MARKSHEET_TEST_REQUIRE_ALL is set, but there is no ${missing.join(" and no ")}.`);
  }
  if (!corpus) missing.push("the public corpus (MARKSHEET_CORPUS)");
  for (const thing of missing) console.warn(`Skipped: the tests that need ${thing}, which was not found.`);

  const scratch = scratchFolder();
  process.env.MARKSHEET_TEST_SCRATCH = scratch;
  return async () => {
    removeFolder(scratch);
    await postgres?.remove();
  };
}
