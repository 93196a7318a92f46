import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { REMOTES } from "./support/muster";
import { failing, patient, writer } from "./support/scripts";
import { card, choose, expect, test } from "./support/test";

test.use({ setup: { scripts: { patient, failing, writer } } });

test("a run is watched to its end on the board, the issue and the transcript", async ({
  muster,
  page,
  context,
}) => {
  const project = await muster.project("Shop", muster.repository("shop"));
  const builder = await muster.agent("Builder", "patient");
  await muster.signIn(page);
  const issue = await muster.issue("Fix the rounding bug", { ...project, ...builder });
  await expect(card(page, "In progress", issue.title)).toContainText("Reading the rounding code");
  await page.getByRole("button", { name: "1 working" }).click();
  await expect(page).toHaveURL(/working=true/);
  await expect(card(page, "In progress", issue.title)).toBeVisible();
  await page.goBack();

  const [issuePage, transcript] = [await context.newPage(), await context.newPage()];
  await transcript.goto(muster.url(`/issues/${issue.identifier}`));
  await transcript.getByRole("link", { name: "Transcript" }).click();
  await expect(
    transcript.getByRole("listitem").filter({ hasText: "Reading the rounding code" }),
  ).toBeVisible();
  await issuePage.goto(muster.url(`/issues/${issue.identifier}`));
  const run = issuePage.getByRole("article", { name: "Run by Builder" });
  await expect(run).toContainText("Running");
  await expect(issuePage.getByText("gets the comment during or after its present run")).toBeVisible();

  const waiting = readdirSync(muster.root, { recursive: true, encoding: "utf8" }).find((path) =>
    path.endsWith("/waiting"),
  );
  writeFileSync(join(muster.root, dirname(waiting!), "release"), "");

  await expect(card(page, "In review", issue.title)).toBeVisible();
  await expect(run).toContainText("Completed");
  await expect(run).toContainText(`agent/builder/${issue.identifier.toLowerCase()}`);
  await expect(run).toContainText("price.txt");
  await run.getByRole("button", { name: "left out" }).click();
  await expect(run).toContainText(".envMay hold a secret");
  await expect(issuePage.getByRole("paragraph").filter({ hasText: "Fixed the rounding." })).toBeVisible();
  await expect(transcript.getByRole("listitem").filter({ hasText: "Fixed the rounding." })).toBeVisible();
  await expect(transcript.getByText("Completed")).toBeVisible();
});

test("a queued run says why it waits, and starts when the one before it is stopped", async ({
  muster,
  page,
}) => {
  const builder = await muster.agent("Builder", "patient", { max_concurrent_tasks: 1 });
  await muster.signIn(page, "/runs");
  await muster.issue("First", builder);
  const [running, queued] = [
    page.getByRole("region", { name: "Running" }),
    page.getByRole("region", { name: "Queued" }),
  ];
  await expect(running).toContainText("Reading the rounding code");
  await muster.issue("Second", builder);
  const [second] = (await muster.api.GET("/api/tasks", { params: { query: { status: "queued" } } })).data!;
  await expect(queued).toContainText(second!.wait!.text);

  await running.getByRole("button", { name: "Stop" }).click();
  await expect(running).toContainText("Second");
  await expect(page.getByRole("region", { name: "Recently finished" })).toContainText("Stopped");
});

test("a failure shows on the card and the run, and can be retried", async ({ muster, page }) => {
  const issue = await muster.issue("Build it", await muster.agent("Builder", "failing"));
  await muster.signIn(page);
  await expect(card(page, "Todo", issue.title)).toContainText("Run failed");
  await card(page, "Todo", issue.title).click();
  const runs = page.getByRole("article", { name: "Run by Builder" });
  await runs.getByRole("button", { name: "Show all" }).click();
  await expect(runs).toContainText("the compiler is missing");
  await page.getByRole("button", { name: "Retry" }).click();
  await expect(runs).toHaveCount(2);
});

test("a held hand-off starts nothing, and its note reaches the run that follows", async ({
  muster,
  page,
}) => {
  await muster.agent("Scribe", "writer");
  const issue = await muster.issue("Take notes");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await choose(page, /Assignee/, /Scribe/);
  await page.getByLabel("Hand-off note").fill("Mind the gap");
  await page.getByRole("checkbox", { name: "Don’t start yet" }).check();
  await page.getByRole("button", { name: "Assign", exact: true }).click();
  await expect(page.getByText("Scribe has this issue, and runs on the comment.")).toBeVisible();
  await expect.poll(async () => (await muster.read(issue)).assignee_type).toBe("agent");
  expect(
    (await muster.api.GET("/api/issues/{id}/task-runs", { params: { path: { id: issue.id } } })).data,
  ).toEqual([]);

  await page.getByRole("button", { name: "Start now" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download prompt.txt" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("Mind the gap");
});

test("a branch reaches the remote only when a person pushes it", async ({ muster, page }) => {
  const remote = muster.repository("remote");
  const branches = () =>
    execFileSync("git", ["branch", "--list", "agent/*"], { cwd: remote, encoding: "utf8" });
  const project = await muster.project("Shop", `${REMOTES}remote`);
  const issue = await muster.issue("Take notes", { ...project, ...(await muster.agent("Scribe", "writer")) });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByRole("button", { name: "Check out" }).click();
  await expect(page.getByText(`muster issue checkout ${issue.identifier} --agent Scribe`)).toBeVisible();
  await page.keyboard.press("Escape");
  expect(branches()).toBe("");

  await page.getByRole("button", { name: "Push branch" }).click();
  await expect(page.getByText("In the repository")).toBeVisible();
  expect(branches()).toContain("agent/scribe/");
});
