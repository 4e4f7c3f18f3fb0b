import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { gate, judgedProject } from "../evaluators/support.ts";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { cases, erringJudge, gradesFor } from "./support.ts";

describe.skipIf(!chromium)("in a browser", () => {
  let server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());
  const button = (page, name) => page.getByRole("button", { name, exact: true });
  const fields = { output: "pass_fail", target: "conversation", rubric: "Errs on 35%." };

  test("conversations are graded with a note, more grades are imported, and a draft is adopted", async () => {
    const { api, evaluator } = await judgedProject(
      server,
      fields,
      erringJudge(() => "Errs on 0%."),
    );
    await api.post("/conversations", cases(1));
    await api.settled();
    const page = await openPage(server, await signedInUser(api, "admin"), "/evaluators");
    await page.getByRole("link", { name: "Can I trust it?" }).click();
    await button(page, "Grade a random batch").click();
    await page.getByText("Case 0.").waitFor();
    await page.getByLabel("Note").fill("1 is no grade here.");
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await page.keyboard.press("1");
    await page.getByRole("link", { name: "See the results" }).click();

    await api.post("/conversations", cases(79, 1));
    await api.settled();
    await button(page, "Import grades").click();
    const csv = [
      "conversationId,grade",
      ...gradesFor(79, 1).map(({ conversationId, grade }) => `${conversationId},${grade}`),
    ].join("\n");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "grades.csv", mimeType: "text/csv", buffer: Buffer.from(csv) });
    await button(page, "Import").click();
    await page.getByText("Stored 79 grades").waitFor();
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await page.getByText(/agrees with .* of 80 grades/).waitFor();
    await expectAccessible(page);

    await button(page, "Improve this judge").click();
    await page.getByText("With 80 graded").waitFor();
    await expectAccessible(page);
    await button(page, "Start").click();
    await page.getByText("The draft is better, and recommended.").waitFor();
    await expectAccessible(page);
    await button(page, "Adopt it").click();
    await button(page, "Adopt").click();
    await page.getByText("Adopted", { exact: true }).waitFor();
    await page.getByRole("link", { name: "Can I trust this judge?" }).click();
    await page.getByText("surely above the bar").waitFor();

    await page.getByRole("link", { name: "Quality, version 2" }).click();
    await page.getByLabel("Rubric").fill("Errs on 50%.");
    await button(page, "Try on the graded set").click();
    await button(page, "Start").click();
    await page.getByText("The change is worse.").waitFor();
    expect(await api.get(`/evaluators/${evaluator.id}`)).toMatchObject({ version: 2, rubric: "Errs on 0%." });
  });

  test("the pages that wait on a judge show its progress, and then its fault", async () => {
    const held = gate({ status: 404, error: "No such model." });
    const { api } = await judgedProject(server, fields, held.reply);
    await api.patch("/settings", { pipelines: { enabled: { quality: true }, samplePercent: 100 } });
    await api.post("/conversations", cases(2));
    const page = await openPage(server, await signedInUser(api, "admin"), "/evaluators");
    await page.getByText("Quality: 2 conversations left to judge.").waitFor();
    await page.goto("/conversations/c0");
    await page.getByText("Quality: 2 conversations left to judge.").waitFor();
    await page.goto("/monitor");
    await page.getByText("Pipelines: 2 conversations left to judge.").waitFor();
    held.open();
    await page.getByText(/Calls to the provider .* are failing.*Check its address and model/).waitFor();
    await expectAccessible(page);
    await page.goto("/settings/work");
    await page.getByRole("link", { name: "c1" }).first().click();
    await page.getByText("Case 1.").first().waitFor();
  });
});
