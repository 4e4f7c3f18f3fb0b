import { expect, onTestFinished, test } from "vitest";
import { judgedProject } from "../evaluators/support.ts";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { chat } from "../support/records.ts";
import { startServer } from "../support/server.ts";

test.skipIf(!chromium)("the page names a model without a price, and leads to setting it", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { api } = await judgedProject(server);
  const fields = { model: "house-1", usage: { inputTokens: 100_000, outputTokens: 10_000 } };
  await api.post(
    "/conversations",
    [true, false].map((outcome) => chat(`chat-${outcome}`, [["Why?", "Because.", fields]], { outcome })),
  );
  await api.settled();
  const page = await openPage(server, await signedInUser(api, "admin"), "/metrics/cost");
  await page.getByText("house-1 has no price (2 answers).").waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Set its price: house-1" }).click();
  await page.getByLabel("Input", { exact: true }).fill("2.5");
  await page.getByLabel("Output", { exact: true }).fill("10");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(() => api.get("/cost")).toMatchObject({ priced: 2 });

  await page.goto("/metrics/cost");
  await page.getByText(/^\$0\.70 for each of 1 success/).waitFor();
  await page.goto("/answers?answer=chat-true:1");
  await page.getByRole("dialog").getByText("$0.35").first().waitFor();
  await page.goto("/settings/budget");
  await page.getByRole("link", { name: "Set its price: scripted" }).waitFor();
  await page.goto("/evaluators");
  await page.getByRole("button", { name: "Actions for Quality" }).click();
  await api.post("/conversations?import=true", chat("past", [["Why?", "Because."]]));
  await page.getByRole("menuitem", { name: /Score past/ }).click();
  await page.getByText(/The cost is not known, since scripted has no price/).waitFor();

  await api.patch("/settings", { prices: [{ model: "scripted", input: 1, output: 1 }] });
  const suite = await api.post("/suites", {
    agent: "support",
    cases: [{ name: "one", turns: [{ question: "Why?", expected: "Because." }] }],
  });
  await page.goto(`/tests/suites/${suite.id}`);
  await page.getByText(/Judging a run takes 1 call .* That costs about \$0\.00\d/).waitFor();
});
