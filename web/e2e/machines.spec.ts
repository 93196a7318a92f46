import { once } from "node:events";

import { SAMPLE_SETUP } from "./support/sample";
import { patient, writer } from "./support/scripts";
import { choose, expect, test } from "./support/test";

test.use({ setup: { ...SAMPLE_SETUP, scripts: { patient, writer } } });

test("a drained machine takes no run, and an agent's other runtime does", async ({
  muster,
  page,
  context,
}) => {
  const scribe = await muster.agent("Scribe", "writer");
  await muster.signIn(page, "/machines");
  await page.getByRole("button", { name: "Drain" }).click();
  await expect(page.getByText("safe to switch off")).toBeVisible();
  const issue = await muster.issue("Take notes", scribe);
  const issuePage = await context.newPage();
  await issuePage.goto(muster.url(`/issues/${issue.identifier}`));
  const run = issuePage.getByRole("article", { name: "Run by Scribe" });
  await expect(run).toContainText(/Queued.*drain/);

  muster.write("second/scripts/writer", writer, 0o755);
  await muster.join("second", "writer");
  await page.goto(muster.url(`/agents/${scribe.assignee_id}#settings`));
  await page
    .getByRole("group", { name: "Other runtimes" })
    .getByRole("checkbox", { name: /writer/ })
    .check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(run).toContainText("Completed");

  await page.getByRole("link", { name: "Machines" }).click();
  await page.getByRole("button", { name: "Take runs again" }).click();
  await expect(page.getByText("safe to switch off")).toBeHidden();
});

test("a quota holds its runtime until a person tries again", async ({ muster, page }) => {
  const issue = await muster.issue("Spend the quota", await muster.agent("Builder", "claude"));
  await muster.signIn(page, "/machines");
  await expect(page.getByText("Out of quota. Runs wait until")).toBeVisible();
  await page.goto(muster.url(`/issues/${issue.identifier}`));
  const run = page.getByRole("article", { name: "Run by Builder" });
  await run.getByRole("button", { name: "1 earlier attempt cut short" }).click();
  await expect(run).toContainText("Out of quota");
  await expect(run).not.toContainText("UTC");
  await run.getByRole("button", { name: "Retry now" }).click();
  await expect(run).toContainText("Completed");
  await page.getByRole("link", { name: "Machines" }).click();
  await expect(page.getByRole("button", { name: "Drain" })).toBeVisible();
  await expect(page.getByText("Out of quota")).toBeHidden();
});

test("a project takes a local directory once it is allowed, where runs go one at a time", async ({
  muster,
  page,
}) => {
  const project = await muster.project("Shop", muster.repository("shop"));
  const notes = muster.repository("notes");
  await muster.signIn(page, `/projects/${project.project_id}`);
  await page.getByRole("button", { name: "Link repository" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Git URL or path").fill(notes);
  await choose(page, "Agents work on", /The directory itself/);
  await dialog.getByRole("button", { name: "Link repository" }).click();
  await expect(dialog.getByRole("alert")).toContainText("muster daemon allow");
  const [, ...allow] = (await dialog.getByRole("code").first().innerText()).split(" ");
  expect(await once(muster.spawn(allow), "exit")).toEqual([0, null]);
  await dialog.getByRole("button", { name: "Link repository" }).click();
  const directory = page.getByRole("group", { name: notes });
  await directory.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Start runs here" }).click();
  await expect(directory).toContainText("Runs start here");

  const work = { ...project, ...(await muster.agent("Builder", "patient")) };
  await page.getByRole("link", { name: "Runs" }).click();
  await muster.issue("First", work);
  await expect(page.getByRole("region", { name: "Running" })).toContainText("Reading the rounding code");
  await muster.issue("Second", work);
  await expect(page.getByRole("region", { name: "Queued" })).toContainText(
    `Another run is working in ${notes}`,
  );
  muster.write("notes/release", "");
  await expect(page.getByRole("region", { name: "Running" })).toContainText("Second");
});
