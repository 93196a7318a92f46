import type { Page } from "@playwright/test";

import type { Issue } from "../src/api/schema";
import { dragToTop } from "./support/gestures";
import type { Muster } from "./support/muster";
import { patient } from "./support/scripts";
import { asker, byId, rivals, speaker } from "./support/teammates";
import { card, choose, column, editor, expect, test } from "./support/test";

test.use({ setup: { scripts: { asker, patient, speaker } } });

const runBy = (page: Page, agent: string) => page.getByRole("article", { name: `Run by ${agent}` });

async function ranAgents(muster: Muster, { id }: Issue) {
  return (await muster.api.GET("/api/issues/{id}/task-runs", byId(id))).data!.map((run) => run.agent_name);
}

test("the composer says whom a comment wakes, and one can be skipped", async ({ muster, page }) => {
  await muster.agent("Scout", "speaker", { custom_args: ["Found it."] });
  await muster.agent("Tester", "speaker");
  const issue = await muster.issue("Plan");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  const wakes = page.getByRole("status", { name: "Who this wakes" });
  await expect(wakes).toHaveText("This wakes no agent.");

  await editor(page, "Comment").click();
  await page.keyboard.type("@tester and @Sco");
  await page.getByRole("option", { name: "Scout" }).click();
  await expect(wakes.getByRole("button", { name: /^Skip/ })).toHaveCount(2);
  await wakes.getByRole("button", { name: "Skip Tester" }).click();
  await expect(wakes).toContainText("Tester will not be woken.");
  await page.getByRole("button", { name: "Comment", exact: true }).click();
  await expect(runBy(page, "Scout")).toContainText("Completed");
  expect(await ranAgents(muster, issue)).toEqual(["Scout"]);
  await expect(page.getByRole("link", { name: "@Tester" })).toBeVisible();
});

test("a comment for a running agent has a receipt, and reassigning asks about its run", async ({
  muster,
  page,
}) => {
  const issue = await muster.issue("Fix it", await muster.agent("Builder", "patient"));
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(runBy(page, "Builder")).toContainText("Reading the rounding code");
  await muster.comment(issue, "Mind the tax");
  await expect(page.getByText("Left for Builder’s next run")).toBeVisible();

  await choose(page, /^Assignee/, "Unassigned");
  await expect(page.getByRole("dialog")).toContainText("Builder is still working on this");
  await page.getByRole("button", { name: "Stop it" }).click();
  await expect(runBy(page, "Builder").first()).toContainText("Stopped");
  await expect(page.getByText("removed the assignee")).toBeVisible();
});

test("dragging a running issue to someone else asks too, and its run can go on", async ({ muster, page }) => {
  const teammate = await muster.member("Sample Teammate");
  await muster.issue("Theirs", { assignee_type: "member", assignee_id: teammate.id });
  const issue = await muster.issue("Fix it", await muster.agent("Builder", "patient"));
  await muster.signIn(page, "/issues?group=assignee");
  await expect(card(page, "Builder", "Fix it")).toContainText("Reading the rounding code");
  await dragToTop(page, card(page, "Builder", "Fix it"), column(page, "Sample Teammate"));
  await page.getByRole("button", { name: "Let it finish" }).click();
  await expect.poll(async () => (await muster.read(issue)).assignee_id).toBe(teammate.id);
  expect((await muster.api.GET("/api/tasks")).data).toMatchObject([{ status: "running" }]);
});

test("a question, a plan and a stopped chain are each settled with one click", async ({ muster, page }) => {
  const options = ["For how long?", "--option", "7 days", "--option", "30 days"];
  const question = await muster.issue(
    "Carts",
    await muster.agent("Triage", "asker", { custom_args: options }),
  );
  const planner = await muster.agent("Planner", "speaker", {
    custom_args: ["First the index."],
    requires_plan_approval: true,
  });
  const plan = await muster.issue("Search", planner);
  await muster.signIn(page, "/settings/workspace");
  await page.getByLabel("Runs that agents may cause").fill("1");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  const loop = await muster.issue("Naming", await rivals(muster, ["Ping", "Pong"], "your turn"));
  await page.getByRole("link", { name: /^Inbox/ }).click();
  const needs = page.getByRole("region", { name: "Needs you" });

  await needs.getByRole("button", { name: "30 days" }).click();
  await expect(needs.getByRole("button", { name: "7 days" })).toBeHidden();
  await needs.getByRole("link", { name: /Carts/ }).click();
  await expect(page.getByRole("region", { name: question.identifier })).toContainText(
    /Answered.*30 days.*Thanks/s,
  );

  await expect(needs.getByRole("button", { name: "Continue" })).toBeVisible();
  await page.goto(muster.url(`/issues/${loop.identifier}`));
  await page.getByRole("button", { name: "The runs that led here" }).click();
  await expect(page.getByRole("listitem")).toHaveText([/Ping/, /Pong/, /Ping/]);
  await page.getByRole("button", { name: "Continue" }).click();
  await expect(page.getByText("let the stopped chain continue")).toBeVisible();
  await expect(runBy(page, "Ping").nth(1)).toContainText("Completed");

  await page.goto(muster.url(`/issues/${plan.identifier}`));
  await page.getByRole("button", { name: "Approve the plan" }).click();
  await expect(page.getByText("Plan approved")).toBeVisible();
  await expect.poll(async () => (await muster.read(plan)).status).toBe("in_review");
});

test("a blocker shows on the issue and its card until it closes", async ({ muster, page }) => {
  const [schema, issue] = [await muster.issue("Design the schema"), await muster.issue("Build")];
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await choose(page, "Add a blocker", "Design the schema");
  await page.getByRole("region", { name: "Blocked by" }).getByRole("link", { name: "schema" }).click();
  await expect(page.getByRole("region", { name: "Blocks" })).toContainText("Build");

  await page.getByRole("navigation").getByRole("link", { name: "Issues", exact: true }).click();
  await expect(card(page, "Todo", "Build")).toContainText(`Blocked by ${schema.identifier}`);
  await muster.update(schema, { status: "done" });
  await expect(card(page, "Todo", "Build")).not.toContainText("Blocked by");
  await card(page, "Todo", "Build").click();
  await page.getByRole("button", { name: `Remove ${schema.identifier}` }).click();
  await expect(page.getByText(`removed the blocker ${schema.identifier}`)).toBeVisible();
});

test("a new issue takes a blocker, which its agent waits for", async ({ muster, page }) => {
  await muster.agent("Scout", "speaker", { custom_args: ["Built it."] });
  const schema = await muster.issue("Design the schema");
  await muster.signIn(page);
  await page.getByRole("button", { name: "New issue", exact: true }).click();
  await page.getByLabel("Title").fill("Build");
  await choose(page, /Unassigned/, "Scout");
  await choose(page, "More properties", "Blocked by");
  await page.getByRole("option", { name: "Design the schema" }).click();
  await expect(page.getByText("Scout will start once the blockers are closed.")).toBeVisible();
  await page.getByRole("button", { name: "Create issue" }).click();
  await expect(card(page, "Todo", "Build")).toContainText(`Blocked by ${schema.identifier}`);
  await muster.update(schema, { status: "done" });
  await expect(card(page, "In review", "Build")).toBeVisible();
});

test("an action is saved, and run on an issue with one click", async ({ muster, page }) => {
  await muster.agent("Auditor", "speaker", { custom_args: ["No holes."] });
  const issue = await muster.issue("Plan");
  await muster.signIn(page, "/settings/actions");
  await page.getByRole("button", { name: "New action" }).click();
  await page.getByLabel("Name").fill("Audit");
  await choose(page, "Agent", "Auditor");
  await page.getByLabel("Prompt").fill("Look for holes.");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();

  await page.goto(muster.url(`/issues/${issue.identifier}`));
  await page.getByRole("button", { name: "Run “Audit”" }).click();
  await expect(page.locator(".prose").filter({ hasText: "No holes." })).toBeVisible();
});
