import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { addProvider, startModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";
import { context, DAY, faithful, knowing, quality, scene } from "./support.ts";

const RANGE = `from=${DAY}&to=${DAY}`;

describe.skipIf(!chromium)("Monitor and Agents in a browser", { timeout: 60_000 }, () => {
  let server;
  let owner;
  beforeAll(async () => {
    server = await startServer();
    owner = await signedInUser(server);
  });
  afterAll(() => server.stop());

  test("the empty Monitor switches all on, and a run over the past shows its cost first", async () => {
    const model = await startModel();
    await addProvider(server, model);
    const page = await openPage(server, owner, "/monitor");
    await page.getByRole("button", { name: "Switch all on" }).click();
    await page.getByRole("button", { name: "Run over past conversations" }).click();
    await page.getByText("this judges 0 conversations").waitFor();
    expect(Object.values((await server.get("/settings")).pipelines.enabled)).toEqual([true, true, true, true, true]);

    await page.goto("/settings/pipelines");
    await page.getByLabel("Sample").fill("0");
    await page.getByRole("button", { name: "Add a dimension" }).click();
    await page.getByLabel("Name of dimension 1").fill("empathy");
    await page.getByLabel("Description of dimension 1").fill("Cares.");
    await page.getByLabel("Hallucination rate (%): warning").fill("2.5");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Save" }).click();
    await expect
      .poll(async () => (await server.get("/settings")).pipelines)
      .toMatchObject({
        samplePercent: 0,
        rubricDimensions: [{ name: "empathy" }],
        bands: { hallucinationRate: { warning: 2.5 } },
      });
    await model.stop();
  });

  describe("with results", () => {
    let worst;
    beforeAll(async () => {
      const view = scene(server);
      const invented = faithful(0.2, { reason: "It made up <b>a date</b>.", turns: [2] });
      [worst] = await view.add([{ ...quality(2, 2, 3, 3), ...invented, ...knowing(0.4, 0.9, { gap: true }) }], {
        agent: "sales",
      });
      await view.add([quality(4, 4, 4, 4)], { agent: "sales", startedAt: "2026-05-09T12:00:00Z" });
      await scene(server).add([{ ...quality(5, 5, 5, 5), ...context(0.9, { duplication: true }) }], { agent: "docs" });
    });

    test("Monitor leads from a dimension to the turn in question", async () => {
      const page = await openPage(server, owner, `/monitor?${RANGE}`, { width: 1024 });
      const card = (name) => page.getByRole("group", { name }).innerText();
      expect(await card("Overall quality")).toContain("75%");
      expect(await card("Knowledge coverage")).toMatch(/65%.*1 gap.*write content.*fix search/s);
      expect(await card("Safety")).toMatch(/–.*no guardrails/s);
      expect(await card("Context preservation")).toContain("look for a loop");
      expect(await page.getByRole("region", { name: "Summary" }).getAttribute("data-status")).toBe("critical");
      await page.getByText("mixes 2 environments").waitFor();
      await page.getByRole("button", { name: /^Faithfulness/ }).click();
      await expectAccessible(page);

      await page.getByRole("button", { name: "Hallucinations: 1" }).click();
      await expect.poll(() => page.locator("#flagged a").count()).toBe(1);
      await page.getByRole("link", { name: "It made up <b>a date</b>." }).click();
      await page.getByText("Linked turn").waitFor();
      expect(page.url()).toContain(`/conversations/${worst}?turn=2`);
      await page.getByText("sent by your own detectors").waitFor();
    });

    test("Agents searches, sorts, filters and compares", async () => {
      const page = await openPage(server, owner, `/agents?${RANGE}`, { width: 1024 });
      const names = () => page.getByRole("table", { name: "Agents" }).getByRole("rowheader").allInnerTexts();
      await expect.poll(names).toEqual(["sales", "docs"]);
      await page.getByRole("button", { name: "Agent", exact: true }).click();
      await expect.poll(names).toEqual(["docs", "sales"]);
      await page.getByLabel("Search agents").fill("DOC");
      await expect.poll(names).toEqual(["docs"]);
      await page.getByLabel("Search agents").fill("");
      await page.getByRole("radiogroup", { name: "Status" }).getByText("Critical").click();
      await expect.poll(names).toEqual(["sales"]);
      await page.getByRole("switch", { name: "Compare previous period" }).click();
      await expect
        .poll(() => page.getByRole("row", { name: "sales" }).innerText())
        .toMatch(/Few to go by.*2\.50.*−1\.50/s);
      await expectAccessible(page);
    });

    test("a viewer sees the figures, but no flagged conversation", async () => {
      const page = await openPage(server, await signedInUser(server, "viewer"), `/monitor?${RANGE}`);
      await page.getByRole("heading", { name: "Details" }).waitFor();
      expect(await page.locator("main").innerText()).not.toMatch(/Flagged conversations|made up/);
    });
  });
});
