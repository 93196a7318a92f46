import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { choose, expect, test } from "./support/test";

const PDF = "---\nname: pdf\ndescription: Fills forms\n---\nUse the script.\n";

test.use({ setup: { scripts: { builder: "#!/bin/sh\n" } } });

async function save(page: Page, version: number) {
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText(`Saved as version ${version}`)).toBeVisible();
}

test("a skill is written, given to an agent, rolled back and deleted", async ({ muster, page }) => {
  await muster.agent("Builder", "builder");
  await muster.signIn(page, "/skills");
  await page.getByRole("button", { name: "New skill" }).first().click();
  await page.getByLabel("Name").fill("release-notes");
  await page.getByRole("button", { name: "Create skill" }).click();

  const text = page.getByRole("textbox", { name: "SKILL.md" });
  await text.fill("List what changed.");
  await page.getByRole("button", { name: "New file" }).click();
  await page.getByLabel("Path").fill("bin/log");
  await page.keyboard.press("Enter");
  await page.getByRole("textbox", { name: "bin/log" }).fill("#!/bin/sh");
  await page.reload();
  await expect(page.getByRole("checkbox", { name: "Executable" })).toBeChecked();
  await save(page, 2);

  await page.getByRole("link", { name: "SKILL.md" }).click();
  await text.fill("List nothing.");
  await save(page, 3);
  await page.getByRole("link", { name: "Versions" }).click();
  await expect(page.getByText("-List what changed.")).toBeVisible();
  await page.getByRole("link", { name: /^v2/ }).click();
  await page.getByRole("button", { name: "Roll back" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Roll back" }).click();
  await expect(page.getByRole("link", { name: /v4.*Back to v2.*Current/ })).toBeVisible();
  await page.getByRole("link", { name: "Files" }).click();
  await expect(text).toHaveText("List what changed.");

  await choose(page, "Give to an agent", "Builder");
  await expect(page.getByRole("region", { name: "Used by" })).toContainText("Builder");
  await page.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("dialog")).toContainText("It is taken from Builder.");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No skills yet")).toBeVisible();
});

test("a skill is imported from a folder, from a machine and from a file", async ({ muster, page }) => {
  await muster.agent("Builder", "builder");
  muster.write("kit/pdf/SKILL.md", PDF);
  muster.write("kit/pdf/fill.sh", "#!/bin/sh\n");
  muster.write("kit/notes/SKILL.md", "Lists what changed.");
  muster.write("home/.agents/skills/pdf/SKILL.md", `${PDF}My own way.`);
  await muster.signIn(page);
  async function importFrom(source: string) {
    await page.goto(muster.url("/skills"));
    await page.getByRole("button", { name: "Import" }).first().click();
    await page.getByRole("button", { name: source }).click();
  }

  await importFrom("Folder or file");
  await page.locator("input[webkitdirectory]").setInputFiles(join(muster.root, "kit"));
  await page.getByRole("option", { name: "kit/pdf" }).click();
  await expect(page.getByRole("navigation", { name: "Files" }).getByRole("link")).toHaveText([
    "SKILL.md",
    "fill.sh",
  ]);

  await importFrom("My machine");
  await page.getByRole("button", { name: "Import pdf" }).click();
  await page.getByRole("button", { name: "Overwrite" }).click();
  await expect(page.getByRole("textbox", { name: "SKILL.md" })).toContainText("My own way.");

  await importFrom("Folder or file");
  await page.locator("input[accept]").setInputFiles(join(muster.root, "kit/pdf/SKILL.md"));
  await page.getByRole("button", { name: "Keep both" }).click();
  await expect(page.getByRole("heading", { name: "pdf-2" })).toBeVisible();
});

test.describe(() => {
  test.use({ setup: { flags: ["--allow-skill-host", "127.0.0.1"] } });

  test("a refresh shows its diff before it is applied", async ({ muster, page }) => {
    let text = PDF;
    const source = createServer((_, response) => response.end(text))
      .listen(0, "127.0.0.1")
      .unref();
    await once(source, "listening");
    await muster.signIn(page, "/skills");
    await page.getByRole("button", { name: "Import" }).first().click();
    await page
      .getByRole("textbox", { name: "Address" })
      .fill(`http://127.0.0.1:${(source.address() as AddressInfo).port}/SKILL.md`);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { name: "pdf" })).toBeVisible();

    text += "Then sign it.\n";
    await page.getByRole("button", { name: "Refresh" }).click();
    await expect(page.getByRole("dialog").getByText("+Then sign it.")).toBeVisible();
    await page.getByRole("button", { name: "Apply the changes" }).click();
    await expect(page.getByRole("textbox", { name: "SKILL.md" })).toContainText("Then sign it.");
    source.close();
  });
});

test("an agent's page attaches, disables and removes a skill", async ({ muster, page }) => {
  const { assignee_id } = await muster.agent("Builder", "builder");
  await muster.api.POST("/api/skills", { body: { content: PDF } });
  await muster.signIn(page, `/agents/${assignee_id}`);
  await page.getByText("Skills and tools").click();
  await choose(page, "Add a skill", "pdf");
  const skills = page.getByRole("region", { name: "Skills" });
  await skills.getByRole("checkbox", { name: "Enabled" }).uncheck();
  const saved = () => muster.api.GET("/api/agents/{id}", { params: { path: { id: assignee_id } } });
  await expect.poll(async () => (await saved()).data!.skills).toMatchObject([{ enabled: false }]);
  await skills.getByRole("button", { name: "Remove pdf" }).click();
  await expect(skills).toContainText("It has no skills yet.");
});
