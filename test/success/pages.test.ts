import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject, signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { byAmount, task } from "./support.ts";

describe.skipIf(!chromium)("in a browser", () => {
  let server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());
  const button = (page, name) => page.getByRole("button", { name, exact: true });

  test("one click adds success, whose failure is reviewed at its turn with the agent's instructions", async () => {
    const api = await otherProject(server);
    const outcomes = [true, true, true, false, false];
    await api.post(
      "/conversations",
      outcomes.map((outcome, n) => task(`t${n}`, n < 4, { outcome })),
    );
    const page = await openPage(server, await signedInUser(api, "admin"));
    await page.getByRole("link", { name: "Add a model" }).waitFor();
    await addProvider(api, await startModel((call) => ({ ...byAmount(call), usage: null })), { contextTokens: 3000 });
    await page.goto("/settings/providers");
    await button(page, "Judge success").waitFor();
    await page.goto("/");
    await button(page, "Judge success").waitFor();
    await expectAccessible(page);
    await button(page, "Judge success").click();
    await page.getByRole("dialog").getByLabel("Sample").fill("100");
    await page.getByText("This scores 5 of 5 conversations").waitFor();
    await button(page, "Start scoring").click();
    await expect.poll(async () => (await api.get("/metrics/success")).count).toBe(5);
    await api.settled();

    await page.reload();
    await page.getByText("agrees with the outcomes on 80% of 5 conversations").waitFor();
    await page.getByText("once corrected by the outcomes").waitFor();
    expect(await button(page, "Judge success").count()).toBe(0);
    await expectAccessible(page);

    await page.goto("/conversations/t4");
    await page.getByText("Wrong amount", { exact: true }).waitFor();
    await page.getByText("Cut text").waitFor();
    await page.getByText("1 tool definition").click();
    await page.locator("summary", { hasText: /^refund$/ }).click();
    await page.getByText("Pays money back.").waitFor();
    await expectAccessible(page);

    expect((await api.get("/reviews")).items.map(({ answerId }) => answerId)).toContain("t4:2");
    await page.goto("/reviews");
    await page.getByText("Instructions and earlier turns").click();
    await page.getByText("System prompt").click();
    await page.getByText("Never refund twice.").waitFor();
  });
});
