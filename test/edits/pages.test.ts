import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { startServer } from "../support/server.ts";

describe.skipIf(!chromium)("two people who edit one thing", () => {
  let server;
  let owner;
  beforeAll(async () => {
    server = await startServer();
    owner = await signedInUser(server, "owner");
  });
  afterAll(() => server.stop());

  const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
  const dialogOf = (page) => page.getByRole("dialog", { name: "Someone else changed this" });
  const comeBackToTab = (page) =>
    page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));

  test("the second is shown the first one's change to a case, and what they left alone stays", async () => {
    const cases = [{ id: "one", name: "Balance", turns: [{ question: "What do I have?" }] }];
    const { id } = await server.post("/suites", { agent: "banking", cases });
    const path = `/suites/${id}/cases/one`;
    const page = await openPage(server, owner, `/tests/suites/${id}/cases/one`);
    await page.getByLabel("Question").fill("What is mine?");
    await server.patch(path, { name: "Their name", turns: [{ question: "What do they have?" }] });

    await press(page, "Save");
    await expect
      .poll(() => dialogOf(page).getByRole("region", { name: "Their change to Turns" }).locator("ins").innerText())
      .toBe("they");
    await expectAccessible(page);
    await press(page, "Keep editing");
    expect(await page.getByLabel("Question").inputValue()).toBe("What is mine?");
    expect((await server.get(path)).turns).toEqual([{ question: "What do they have?" }]);

    await press(page, "Save");
    await press(page, "Save my changes");
    await expect
      .poll(() => server.get(path))
      .toMatchObject({ name: "Their name", turns: [{ question: "What is mine?" }] });
  });

  test("one person saves twice without being asked", async () => {
    const page = await openPage(server, owner, "/settings/general");
    for (const threshold of [41, 42]) {
      await page.getByLabel("Review threshold").fill(String(threshold));
      await page.getByRole("button", { name: /^Save/ }).click();
      await expect.poll(async () => (await server.get("/settings")).reviewThreshold).toBe(threshold);
    }
  });

  test("typed text outlasts a refresh of the page's data, and Escape leaves the form's dialog open", async () => {
    const provider = { name: "P", kind: "openai-compatible", baseUrl: "http://127.0.0.1:9/v1", defaultModel: "m" };
    const { id: providerId } = await server.post("/providers", provider);
    const { id } = await server.post("/evaluators", { name: "Quality", enabled: false });
    const page = await openPage(server, owner, `/evaluators/${id}`);
    await page.getByLabel("Rubric").fill("Mine.");
    await server.patch(`/evaluators/${id}`, { rubric: "Theirs." });
    await comeBackToTab(page);
    await page.getByText("This is version 2.").waitFor();
    expect(await page.getByLabel("Rubric").inputValue()).toBe("Mine.");
    await page.getByRole("button", { name: /^Save/ }).click();
    await press(page, "Save my changes");
    await expect.poll(async () => (await server.get(`/evaluators/${id}`)).rubric).toBe("Mine.");

    await page.goto("/settings/providers");
    await page.getByRole("button", { name: /^Edit/ }).click();
    await page.getByLabel("Default model").fill("mine");
    await server.patch(`/providers/${providerId}`, { defaultModel: "theirs" });
    await page.getByRole("button", { name: /^Save/ }).click();
    await dialogOf(page).waitFor();
    await page.keyboard.press("Escape");
    await page.getByText("Nothing was saved").waitFor();
    expect(await page.getByLabel("Default model").inputValue()).toBe("mine");
  });
});
