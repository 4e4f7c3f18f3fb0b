import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { chat } from "../support/records.ts";
import { startServer } from "../support/server.ts";

test.skipIf(!chromium)("the Scores page runs a query, explains a mistake and exports", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  await server.post("/conversations", [
    chat("a", [["q", "a"]], { agent: "<b>shop</b>" }),
    chat("b", [["q", ""]], { agent: "ops" }),
  ]);
  const page = await openPage(server, await signedInUser(server), "/scores");
  const run = async (sql) => {
    await page.getByLabel("SQL").fill(sql);
    await page.getByLabel("SQL").press("Control+Enter");
  };

  await run("select agent, avg(score) as value from scores group by agent");
  await page.getByRole("cell", { name: "<b>shop</b>" }).waitFor();
  await page.getByRole("heading", { name: "value by agent" }).waitFor();
  await expectAccessible(page);

  await run("select nothing_here from scores");
  await page.getByText("no such column: nothing_here").waitFor();
  await run("select avg(score) as value from scores");
  await page.getByText("The query gives 0.5.").waitFor();
  expect(await page.getByRole("link", { name: "Alert on this" }).getAttribute("href")).toMatch(/^\/alerts\?sql=select/);

  await page.getByRole("button", { name: "Export" }).click();
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("menuitem", { name: "Scores (CSV)" }).click(),
  ]);
  expect(
    readFileSync(await saved.path(), "utf8")
      .trimEnd()
      .split("\r\n"),
  ).toHaveLength(3);
});
