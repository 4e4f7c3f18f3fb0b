import { describe, expect, onTestFinished, test } from "vitest";
import { PASSWORD, setupLink, signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { cli } from "../support/cli.ts";
import { chromium } from "../support/needs.ts";
import { apiClient, startServer } from "../support/server.ts";

const press = (page, name, role = "button") => page.getByRole(role, { name, exact: true }).click();
const fill = (page, name, value) => page.locator(`input[name=${name}]`).last().fill(value);
const see = (page, text) => page.getByText(text).first().waitFor();
const inProject = (page, name) => page.getByRole("button", { name: `Project: ${name}` }).waitFor();

async function started(env) {
  const server = await startServer({ env });
  onTestFinished(() => server.stop());
  return server;
}

describe.skipIf(!chromium)("in a browser", { timeout: 180_000 }, () => {
  test("the owner sets up, makes and revokes a key, and makes, renames and deletes a project", async () => {
    const server = await started({ MARKSHEET_ADMIN_KEY: "", MARKSHEET_DEMO: "false" });
    const page = await openPage(server, undefined, "/", { width: 1024, height: 640 });
    await see(page, "Open the set-up link");
    await page.goto(setupLink(server));
    await fill(page, "email", "owner@example.com");
    await fill(page, "name", "The owner");
    await fill(page, "newPassword", PASSWORD);
    await expectAccessible(page);
    await press(page, "Create account");
    await inProject(page, "My project");

    await page.goto("/settings/keys");
    await press(page, "New key");
    await fill(page, "name", "Production");
    await press(page, "Create key");
    const key = apiClient(server.url, {
      authorization: `Bearer ${await page.locator("[role=dialog] pre").innerText()}`,
    });
    expect((await key.get("/project")).name).toBe("My project");
    await press(page, "Done");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await expectAccessible(page);
    await press(page, "Revoke");
    await press(page, "Revoke key");
    await see(page, "There is no key yet");
    expect((await key.request("GET", "/project")).status).toBe(401);
    await press(page, "Audit log", "tab");
    await see(page, "Key revoked");
    await expectAccessible(page);

    await press(page, "Project: My project");
    await press(page, "New project", "menuitem");
    await fill(page, "name", "Staging");
    await press(page, "Create project");
    await inProject(page, "Staging");
    await page.goto("/settings/project");
    await fill(page, "name", "<b>Trial</b>");
    await press(page, "Rename");
    await inProject(page, "<b>Trial</b>");
    await expectAccessible(page);
    await press(page, "Delete project");
    expect(await page.getByRole("button", { name: "Delete for good" }).isDisabled()).toBe(true);
    await page.getByLabel("to confirm").fill("<b>Trial</b>");
    await press(page, "Delete for good");
    await inProject(page, "My project");
  });

  test("a guest joins by link, gets another role, edits their profile, signs out and in, and resets", async () => {
    const server = await started();
    const page = await openPage(server, await signedInUser(server), "/settings/members", { width: 1024, height: 640 });
    await press(page, "Invite");
    await fill(page, "email", "guest@example.com");
    await press(page, "Create link");
    const link = await page.locator("[role=dialog] pre").innerText();
    await press(page, "Done");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await expectAccessible(page);

    const guest = await openPage(server, undefined, link, { width: 1024, height: 640 });
    await see(guest, "Your role: Reviewer");
    await fill(guest, "name", "A guest");
    await fill(guest, "newPassword", PASSWORD);
    await press(guest, "Create account and join");
    await press(guest, "Account: A guest");
    await press(guest, "Profile", "menuitem");
    await guest.getByLabel("Language").selectOption("de");
    await press(guest, "Save");
    await see(guest, "Your profile is saved");

    await page.reload();
    await page.getByLabel("Role of guest@example.com").selectOption("admin");
    await see(page, "The role is changed");
    expect(await (await guest.request.get("/api/v1/session")).json()).toMatchObject({
      user: { language: "de" },
      projects: [{ role: "admin" }],
    });

    await press(guest, "Account: A guest");
    await press(guest, "Sign out", "menuitem");
    await guest.waitForURL("/sign-in");
    await guest.goto("/settings/audit-log");
    await fill(guest, "email", "guest@example.com");
    await fill(guest, "password", "not the password");
    await press(guest, "Sign in");
    await see(guest, "the password is wrong");
    await expectAccessible(guest);
    await fill(guest, "password", PASSWORD);
    await press(guest, "Sign in");
    await see(guest, "reviewer → admin");

    await guest.goto(
      (await cli(["reset-password", "guest@example.com", "--data", server.location.data])).stdout.trim(),
    );
    await fill(guest, "newPassword", "another password");
    await press(guest, "Set password");
    await inProject(guest, "default");
    await guest.goto(link);
    await see(guest, "This link does not work");
  });
});
