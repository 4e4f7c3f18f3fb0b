import { expect, onTestFinished, test } from "vitest";
import { Marksheet } from "../../src/sdk/index.ts";
import { keyWith, signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { addChats, runCheck, withJudge } from "./support.ts";

test.skipIf(!chromium)(
  "a bad answer leads to a better prompt, and not to a worse one",
  { timeout: 180_000 },
  async () => {
    const server = await startServer();
    const { model } = await withJudge(server);
    onTestFinished(() => Promise.all([server.stop(), model.stop()]));
    const { key } = await keyWith(server, ["ingest"]);
    const agent = new Marksheet({ url: server.url, key, agent: "shop", promptCacheMs: 0 });
    const served = async () => (await agent.prompt({ variables: { name: "Ada" } })).text;
    const page = await openPage(server, await signedInUser(server), "/prompts");
    const dialog = page.getByRole("dialog");
    const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
    const see = (text, within = page) => within.getByText(text).first().waitFor();

    await press("New prompt");
    await dialog.getByLabel("Name").fill("shop");
    await dialog.getByRole("combobox", { name: "Agent" }).fill("shop");
    await dialog.getByLabel("Text").fill("Grade 3. Help {{name}}.");
    await press("Create prompt");
    await press("Make default");
    await see("Version 1, the default");
    const promptUrl = page.url();

    const turn = { conversationId: "bad", question: "Where is my tent?", answer: "No idea.", model: "retired" };
    agent.rate(agent.recordTurn({ ...turn, system: await served() }), "not_helpful");
    await agent.flush();
    await addChats(server, "shop", 1, 3);
    await page.goto("/reviews");
    await page.getByLabel("Note").fill("Say where the parcel is.");
    await press("Accept: it is wrong");
    await expect.poll(async () => (await server.get("/regression-set")).items).toHaveLength(1);

    await page.goto("/evaluators");
    await page.getByLabel("Refuse: it cannot be set").check();
    await press("Save gate settings");
    await see("Gate settings saved.");

    const editAndCheck = async (text, version) => {
      await page.goto(promptUrl);
      await press("Edit");
      await dialog.getByLabel("Text").fill(text);
      await press("Save as a new version");
      await page.getByRole("heading", { name: `Version ${version}`, exact: true }).waitFor();
      await page.locator("ins").first().waitFor();
      await press("Make default");
      await press("Run the check");
      await see("at most 16 calls", dialog);
      await expect.poll(() => dialog.getByLabel("Answer with").inputValue()).toBe("scripted");
      await press("Start the check");
    };
    await editAndCheck("Grade 1. Help {{name}}.", 2);
    await see("The new version is worse than the default");
    await press("Make default");
    await see("cannot be overridden", dialog);
    expect(await dialog.getByText("Set it anyway").count()).toBe(0);
    expect(await served()).toBe("Grade 3. Help Ada.");

    await editAndCheck("Grade 5. Help {{name}} well.", 3);
    await see("The new version is better than the default");
    await expect
      .poll(() => page.getByRole("article").first().innerText())
      .toMatch(/Where is my tent\?.*Say where the parcel is.*Fixed.*Worth 3.*Worth 5/s);
    expect(model.calls.map(({ system }) => system)).toContain("Grade 5. Help Ada well.");
    await expectAccessible(page);
    await press("Make default");
    await see("Version 3 is the default");
    expect(await served()).toBe("Grade 5. Help Ada well.");

    await page.goto(promptUrl);
    await see("Passed the gate");
    await expectAccessible(page);
    await press("Roll back to version 1");
    await see("Rolled back");
    expect(await served()).toBe("Grade 3. Help Ada.");

    const path = new URL(promptUrl).pathname;
    await server.post(`${path}/default`, { version: 3 });
    expect((await runCheck(server, path, { version: 1, model: "scripted" })).verdict).toBe("worse");
    await page.reload();
    await press("Roll back to version 1");
    await see("Its check found it worse than the present default.", dialog);
    expect(await served()).toBe("Grade 5. Help Ada well.");
  },
);
