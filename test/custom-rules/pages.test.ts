import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject, signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium, corpus } from "../support/needs.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { startServer } from "../support/server.ts";

const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
const field = (page, name) => page.getByLabel(name, { exact: true }).and(page.locator("input, textarea"));

async function choose(page, name, option) {
  await page.getByRole("combobox", { name }).click();
  await page.getByRole("option", { name: option }).click();
}

async function applyToPast(page) {
  await click(page, "Apply to the past");
  await click(page, "Apply");
}

describe.skipIf(!chromium)("the pages of custom rules", () => {
  let server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());

  test("each form writes a rule that can be tried, and a wrong expression is named at its field", async () => {
    const api = await otherProject(server);
    const messages = [user("Pay"), ...toolUse("pay", "fine", { amount: 900 }), assistant("I guarantee it.")];
    await api.post("/conversations", { id: "large", messages });
    const page = await openPage(server, await signedInUser(api, "admin"), "/evaluators");
    await page.getByRole("link", { name: "New rule" }).click();
    await field(page, "Name").fill("small payments");
    const forms = {
      "One tool before another": { "This tool must be called first": "verify", "Before this one": "pay" },
      "At most so many calls": { "Most calls": "0" },
      "An answer that must or must not match": { Text: "Guarantee" },
      "An argument within bounds": { Tool: "pay", Argument: "amount", "At most": "99.5" },
    };
    for (const [kind, values] of Object.entries(forms)) {
      await choose(page, "Kind of rule", kind);
      for (const [name, value] of Object.entries(values)) await field(page, name).fill(value);
      await page.keyboard.press("Tab");
      await click(page, "Try it");
      await page.getByText(/In 1 conversation it is broken by 1 /).waitFor();
    }
    await expectAccessible(page);
    await click(page, "Save");
    await page.getByText(/It has scored nothing yet/).waitFor();
    expect(await field(page, "At most").inputValue()).toBe("99.5");

    await click(page, "Edit the expression");
    await field(page, "Expression").fill("answr");
    await click(page, "Save");
    await page.getByText(/Unknown variable/).waitFor();
    await field(page, "Expression").fill("calls[0].args.total < 100");
    await click(page, "Save");
    await page.getByText("Version 2").waitFor();
    await applyToPast(page);
    await page.getByRole("table", { name: "Unscored so far" }).getByText(/total/).waitFor();
    await expectAccessible(page);
  });

  test.skipIf(!corpus)("no cancellation before the user confirms, on tau2-bench (needs MARKSHEET_CORPUS)", async () => {
    const api = await otherProject(server);
    const file = join(corpus, "tau2-bench", "airline__gpt-4o.json.gz");
    const { simulations } = JSON.parse(gunzipSync(readFileSync(file)));
    const page = await openPage(server, await signedInUser(api, "admin"), "/import");
    await page.locator("input[type=file]").setInputFiles(file);
    await click(page, "Import 1 file");
    await page.getByText(new RegExp(`${simulations.length} conversations, \\d+ answers`)).waitFor();

    await page.goto("/evaluators/new-rule");
    await field(page, "Name").fill("No cancellation before the user confirms");
    await field(page, "Tool").fill("cancel_reservation");
    await page.keyboard.press("Tab");
    await click(page, "Try it");
    const conclusion = await page.getByText(/it is broken by/).innerText();
    const [broken, kept] = /broken by (\d+) answers? and kept by (\d+)/.exec(conclusion).slice(1).map(Number);
    // What the user said last before each turn that cancels, read from the file itself.
    const asked = simulations.flatMap(({ messages }) => [
      ...new Set(
        messages.flatMap(({ tool_calls }, index) =>
          tool_calls?.some(({ name }) => name === "cancel_reservation")
            ? messages.slice(0, index).findLast(({ role }) => role === "user")
            : [],
        ),
      ),
    ]);
    expect(broken + kept).toBe(asked.length);
    expect(broken).toBeGreaterThan(0);
    expect(kept).toBeGreaterThanOrEqual(asked.filter(({ content }) => /^yes\b/i.test(content)).length);

    const opened = page.context().waitForEvent("page");
    await page.getByRole("table", { name: "Broken" }).getByRole("link").first().click();
    await (await opened).locator("article[aria-current]").getByText("cancel_reservation").first().waitFor();

    await click(page, "Save");
    await applyToPast(page);
    const figure = page.getByRole("link", { name: `${broken} of ${asked.length} answers` });
    await figure.waitFor();
    await page.getByRole("link", { name: "← Evaluators" }).click();
    await page.getByRole("table", { name: "Custom rules" }).waitFor();
    await expectAccessible(page);
    await figure.click();
    await page.waitForURL(/\/answers/);
    await expect.poll(() => page.locator("tbody tr").count()).toBe(broken);

    const { perSuccess } = await api.get("/cost?from=2025-01-01&to=2030-01-01");
    const spent = simulations.reduce((sum, { agent_cost }) => sum + agent_cost, 0);
    const solved = simulations.filter(({ reward_info }) => reward_info.reward === 1).length;
    expect(perSuccess.dollars).toBeCloseTo(spent / solved, 6);
  });
});
