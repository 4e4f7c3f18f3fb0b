import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { startServer } from "../support/server.ts";

describe.skipIf(!chromium)("the import page", () => {
  let server;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());

  test("says what a table needs, and takes it", async () => {
    const page = await openPage(server, await signedInUser(server, "owner"), "/import", { width: 1024 });
    const buffer = Buffer.from("Frage;Antwort;Date\nWo?;Hier.;01/02/2026 09:30\n");
    await page.locator("input[type=file]").setInputFiles({ name: "chats.csv", mimeType: "text/csv", buffer });
    const send = () => page.getByRole("button", { name: "Import 1 file" }).click();
    const choose = async (field, option) => {
      await page.getByRole("combobox", { name: field }).click();
      await page.getByRole("option", { name: option }).click();
    };
    await send();
    await page.getByText(/No question or answer among the columns "Frage"/).waitFor();
    await page.getByLabel("A table's columns").fill("--map question=Frage,answer=Antwort");
    await send();
    await page.getByText(/"01\/02\/2026 09:30" is ambiguous/).waitFor();
    await expectAccessible(page);
    await choose("Date order", "Day first");
    await choose("Time zone", "Europe/Berlin");
    await send();
    await page.getByText("1 conversation, 1 answer").waitFor();
    expect((await server.get("/answers")).items).toMatchObject([{ timestamp: "2026-02-01T08:30:00.000Z" }]);
  });

  test("asks for a file's encoding, and names the model", async () => {
    const page = await openPage(server, await signedInUser(server, "owner"), "/import", { width: 1024 });
    const buffer = Buffer.from("question,answer\nWo?,Dr\xfcben.\n", "latin1");
    await page.locator("input[type=file]").setInputFiles({ name: "old.csv", mimeType: "text/csv", buffer });
    await page.getByRole("combobox", { name: "Agent" }).fill("western");
    await page.getByRole("combobox", { name: "Model" }).fill("named");
    await page.getByRole("button", { name: "Import 1 file" }).click();
    await page.getByText(/The file is not UTF-8 text/).waitFor();
    await page.getByRole("combobox", { name: "Encoding" }).click();
    await page.getByRole("option", { name: "windows-1252" }).click();
    await page.getByRole("button", { name: "Import 1 file" }).click();
    await page.getByText("1 conversation, 1 answer").waitFor();
    expect((await server.get("/answers?agent=western")).items).toMatchObject([{ answer: "Drüben.", model: "named" }]);
  });

  test("asks before it replaces stored text, and says what was new", async () => {
    const table = (answer) => `id,question,answer\nq-1,Capital?,${answer}\n`;
    await server.post("/conversations?import=true&agent=first", table("Paris"));
    const page = await openPage(server, await signedInUser(server, "owner"), "/import", { width: 1024 });
    const file = { name: "second.csv", mimeType: "text/csv", buffer: Buffer.from(table("Lyon")) };
    await page.locator("input[type=file]").setInputFiles(file);
    await page.getByRole("combobox", { name: "Agent" }).fill("second");
    await page.getByRole("button", { name: "Import 1 file" }).click();
    await page.getByText('This id is stored under another agent, "first".').waitFor();
    await expectAccessible(page);
    await page.getByRole("button", { name: "Keep both" }).click();
    await page.getByText("1 new, 0 changed, 0 unchanged.").waitFor();
    for (const [agent, answer] of Object.entries({ first: "Paris", second: "Lyon" })) {
      expect((await server.get(`/answers?agent=${agent}`)).items).toMatchObject([{ answer }]);
    }
  });
});
