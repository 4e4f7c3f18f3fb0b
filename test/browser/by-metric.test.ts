import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chats } from "../scoring/support.ts";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { startServer } from "../support/server.ts";

describe.skipIf(!chromium)("any metric in lists, review and alerts, in a browser", { timeout: 120_000 }, () => {
  let server;
  let owner;
  const open = (path) => openPage(server, owner, path);
  async function choose(page, label, option) {
    await page.getByRole("combobox", { name: label, exact: true }).click();
    await page.getByRole("option", { name: option, exact: true }).click();
  }
  const rowsOf = (page, name) => () => page.getByRole("table", { name }).locator("tbody tr").count();
  beforeAll(async () => {
    server = await startServer();
    owner = await signedInUser(server, "owner");
    const records = chats("c", 8, (index) => ({
      fields: { latencyMs: 1000 * index, scores: { stars: { value: index / 2, reason: "From the survey." } } },
      scores: {
        intent: index % 2 ? "refund" : "delivery",
        outcome: { value: index > 2, reason: index > 2 ? undefined : "The ticket was <b>reopened</b>." },
      },
    }));
    await server.post("/conversations", records);
  });
  afterAll(() => server.stop());

  test("the lists filter by a metric's values and by a label, and show the reasons", async () => {
    const page = await open("/answers");
    await choose(page, "Metric", "Latency");
    await page.getByLabel("Above").fill("4500");
    await expect.poll(rowsOf(page, "Answers")).toBe(3);
    await expectAccessible(page);
    await page.getByText("7.0 s").click();
    await page.getByText("From the survey.").waitFor();

    const list = await open("/conversations");
    await choose(list, "Metric", "Outcome");
    await choose(list, "Value", "No");
    await choose(list, "intent", "delivery");
    await expect.poll(rowsOf(list, "Conversations")).toBe(2);
    await expectAccessible(list);
    await list.getByText("2 conversations where Outcome is No.").waitFor();
    await list.getByRole("link", { name: "c-2" }).click();
    await list.getByText("It failed on Outcome.").waitFor();
    await list.getByText("The ticket was <b>reopened</b>.").waitFor();
    await expectAccessible(list);
  });

  test("a review's card names its metric and the reason, and the form sets a threshold", async () => {
    const list = await open("/reviews");
    const card = list.getByRole("region", { name: "The answer under review" });
    await card.getByText("The ticket was <b>reopened</b>.").waitFor();
    await list.getByText("Fell short on Outcome").waitFor();
    await expectAccessible(list);

    const page = await open("/evaluators");
    await choose(page, "Add a metric", "stars");
    await page.getByLabel("stars below").pressSequentially("0.5");
    await page.getByRole("group", { name: "Outcome" }).getByLabel("No").uncheck();
    await page.getByLabel("Review threshold").fill("55");
    await page.getByRole("button", { name: "Save review settings" }).click();
    await page.getByText("Review settings saved.").waitFor();
    const none = { below: null, above: null, values: [], flagged: false };
    expect((await server.get("/settings")).reviewThresholds).toEqual({ stars: { ...none, below: 0.5 }, outcome: none });
    await expectAccessible(page);
  });

  test("the dialog makes a rule on a label's share, which says when its metric is gone", async () => {
    const page = await open("/alerts?new=1&metric=latency");
    await page.getByText(/Fires when: Latency over 2 hours is more than 3 deviations above/).waitFor();
    await page.getByLabel("Watch").selectOption("intent");
    await page.getByRole("combobox", { name: "Label" }).fill("refund");
    await page.keyboard.press("Tab");
    await page.getByLabel("Fire when it is").selectOption("Above a limit");
    await page.getByLabel("Limit (%)").fill("30");
    await page.getByLabel("Delay (minutes)").fill("0");
    await page.getByLabel("Fewest conversations").fill("5");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Create the rule" }).click();
    await page
      .getByText("Share of “refund” in intent is 50% over 24 hours (8 conversations), above the limit of 30%.")
      .first()
      .waitFor();
    await server.delete("/metrics/intent");
    await page.reload();
    await page.getByText("Metric deleted").waitFor();
  });
});
