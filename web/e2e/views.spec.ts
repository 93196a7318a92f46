import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import type { Issue } from "../src/api/schema";
import { ask, dismiss, dragToTop } from "./support/gestures";
import { writer } from "./support/scripts";
import { card, choose, expect, test } from "./support/test";

const titles = (page: Page) => page.getByRole("main").locator("a[href*='/issues/']");

test("filters live in the URL, follow changes, and are what the CSV holds", async ({ muster, page }) => {
  const alpha = await muster.issue("Alpha", { priority: "urgent", due_date: "2020-01-01" });
  await muster.issue("Beta", { priority: "high" });
  const gamma = await muster.issue("Gamma", { due_date: "2020-01-02" });
  await muster.signIn(page, "/issues?layout=list&sort=title");
  await choose(page, "Filter", "Priority");
  await page.getByRole("option", { name: "Urgent" }).click();
  await expect(page.getByRole("option", { name: "Urgent" })).toHaveAttribute("aria-checked", "true");
  await page.getByRole("option", { name: "High" }).click();
  await dismiss(page);
  await expect(titles(page)).toHaveText(["Alpha", "Beta"]);
  await choose(page, /^Filter/, "Due date");
  await page.getByRole("option", { name: "Before today" }).click();
  await expect(titles(page)).toHaveText(["Alpha"]);

  await page.reload();
  await expect(page.getByRole("button", { name: "Priority Urgent, High" })).toBeVisible();
  await expect(titles(page)).toHaveText(["Alpha"]);
  await muster.update(gamma, { priority: "high" });
  await muster.update(alpha, { due_date: "2999-01-01" });
  await expect(titles(page)).toHaveText(["Gamma"]);

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Export as CSV" }).click();
  const lines = (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  expect(lines.slice(1)).toEqual([expect.stringContaining("Gamma")]);

  await page.goBack();
  await expect(titles(page)).toHaveText(["Alpha", "Beta", "Gamma"]);
});

test("a shared view reaches a teammate, for whom “me” is themselves", async ({
  muster,
  page,
  otherBrowser,
}) => {
  const teammate = await muster.member("Sample Teammate");
  const me = (await muster.api.GET("/api/me")).data!;
  await muster.issue("Mine", { assignee_type: "member", assignee_id: me.id });
  await muster.issue("Theirs", { assignee_type: "member", assignee_id: teammate.id });
  const other = await otherBrowser();
  await muster.signInAs(teammate, other, "/my-issues");
  await expect(titles(other)).toHaveText([/Theirs/]);
  await other.keyboard.press("c");
  await expect(other.getByRole("button", { name: "Assignee: Sample Teammate" })).toBeVisible();
  await dismiss(other);

  await muster.signIn(page, "/issues?assignee_id=me");
  await page.getByRole("button", { name: "Save as a view" }).click();
  await page.getByLabel("Name").fill("On my plate");
  await page.getByLabel("Share with everyone").check();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("heading", { name: "On my plate" })).toBeVisible();
  await expect(titles(page)).toHaveText([/Mine/]);

  await other.getByRole("link", { name: "On my plate" }).click();
  await expect(other.getByRole("button", { name: "Assignee Me" })).toBeVisible();
  await expect(titles(other)).toHaveText([/Theirs/]);
  await other.getByRole("button", { name: "Remove the filter" }).click();
  await expect(titles(other)).toHaveCount(2);
  await expect(other.getByRole("button", { name: "Save changes" })).toBeHidden();
  await other.getByRole("button", { name: "Reset" }).click();

  await page.getByRole("button", { name: "Table" }).click();
  await page.getByRole("button", { name: "Save changes" }).click();
  await expect(other.getByRole("table")).toContainText("Theirs");

  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Delete the view" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page).toHaveURL(muster.url("/issues"));
  await expect(other.getByText("Nothing is here")).toBeVisible();
});

test("a table shows, edits, sorts and filters a custom property", async ({ muster, page }) => {
  const { id } = (await muster.api.POST("/api/properties", { body: { name: "Estimate", type: "number" } }))
    .data!;
  await muster.issue("Ten", { properties: { [id]: 10 } });
  await muster.issue("Two", { properties: { [id]: 2 } });
  await muster.issue("Unset");
  await muster.signIn(page, "/issues?layout=table&columns=status");
  await page.getByRole("button", { name: "Display" }).click();
  await page.getByRole("group", { name: "Columns" }).getByRole("button", { name: "Estimate" }).click();
  await dismiss(page);

  const heading = page.getByRole("columnheader", { name: "Estimate" });
  await heading.getByRole("button").click();
  await expect(heading).toHaveAttribute("aria-sort", "ascending");
  await expect(titles(page)).toHaveText(["Two", "Ten", "Unset"]);
  await page.getByRole("row", { name: "Unset" }).getByRole("button", { name: "Estimate" }).click();
  await page.getByRole("spinbutton").fill("3.5");
  await page.keyboard.press("Enter");
  await expect(titles(page)).toHaveText(["Two", "Unset", "Ten"]);
  await heading.getByRole("button").click();
  await expect(titles(page)).toHaveText(["Ten", "Unset", "Two"]);

  await page.getByRole("link", { name: "Issues", exact: true }).click();
  await expect(heading).toHaveAttribute("aria-sort", "descending");
  await choose(page, "Filter", "Estimate");
  await page.getByLabel("From", { exact: true }).fill("3");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(titles(page)).toHaveText(["Ten", "Unset"]);
});

test("a list groups by assignee, and a row can be dragged to another group", async ({ muster, page }) => {
  const teammate = await muster.member("Sample Teammate");
  const alpha = await muster.issue("Alpha");
  await muster.issue("Beta");
  await muster.signIn(page, "/issues?layout=list&group=assignee&priority=none");
  const headings = page.getByRole("main").getByRole("heading", { level: 2 });
  await expect(headings).toHaveText(["Unassigned 2"]);
  await muster.update(alpha, { assignee_type: "member", assignee_id: teammate.id });
  await expect(headings).toHaveText([/Sample Teammate 1/, "Unassigned 1"]);

  await dragToTop(page, titles(page).last(), headings.first().locator("../.."));
  await expect(headings).toHaveText([/Sample Teammate 2/]);
  await headings.getByRole("button").click();
  await expect(titles(page)).toHaveCount(0);
});

test("of many groups, the later ones are read once they are in sight", async ({ muster, page }) => {
  for (let number = 10; number < 50; number++) {
    const { id } = (await muster.api.POST("/api/projects", { body: { title: `Shop ${number}` } })).data!;
    await muster.issue(`Chore ${number}`, { project_id: id });
  }
  await muster.signIn(page, "/issues?group=project");
  await expect(card(page, "Shop 10", "Chore 10")).toBeVisible();
  const last = page.getByRole("region", { name: "Shop 49" });
  await expect(last.getByRole("heading")).toHaveText("Shop 49 1");
  await expect(last.getByRole("link")).toHaveCount(0);
  await last.scrollIntoViewIfNeeded();
  await expect(last.getByRole("link")).toContainText("Chore 49");
});

test("a long list pages as it is scrolled, and a change to all of it goes in batches", async ({
  muster,
  page,
}) => {
  await Promise.all(Array.from({ length: 230 }, (_, index) => muster.issue(`Chore ${1000 + index}`)));
  await muster.signIn(page, "/issues?layout=list&sort=title&direction=desc");
  await titles(page).first().hover();
  await expect(async () => {
    await page.mouse.wheel(0, 30_000);
    expect(await page.getByText("Chore 1000").count()).toBe(1);
  }).toPass();
  await expect(page.getByRole("heading", { name: "Todo 230" })).toBeInViewport();
  expect(await titles(page).count()).toBeLessThan(50);

  await page.keyboard.press("ControlOrMeta+a");
  await ask(page, "p", "low");
  const query = { priority: "low" };
  await expect
    .poll(async () => (await muster.api.GET("/api/issues", { params: { query } })).data!.total)
    .toBe(230);
});

test("several issues are picked, changed, deleted and brought back by keyboard", async ({ muster, page }) => {
  const made: Issue[] = [];
  for (const title of ["One", "Two", "Three"]) made.push(await muster.issue(title));
  await muster.signIn(page, "/issues?sort=created_at");
  await expect(titles(page)).toHaveCount(3);
  await page.keyboard.press("2");
  await expect(titles(page)).toHaveText(["One", "Two", "Three"]);
  await page.keyboard.type("jxjjx");
  await expect(page.getByText("2 selected")).toBeVisible();
  await ask(page, "p", "high");
  const priorities = async () =>
    (await Promise.all(made.map((issue) => muster.read(issue)))).map(({ priority }) => priority);
  await expect.poll(priorities).toEqual(["high", "none", "high"]);

  await page.keyboard.press("ControlOrMeta+Backspace");
  await expect(titles(page)).toHaveText(["Two"]);
  await expect(titles(page)).toBeFocused();
  await expect(page.getByText("Deleted 2 issues")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+z");
  await expect(titles(page)).toHaveText(["One", "Two", "Three"]);
});

test("the undo toast leaves the bulk bar free", async ({ muster, page }) => {
  const [one, two] = [await muster.issue("One"), await muster.issue("Two")];
  await page.setViewportSize({ width: 1280, height: 800 });
  await muster.signIn(page, "/issues");
  const bar = page.getByRole("toolbar");
  await page.getByRole("checkbox", { name: one.identifier }).click();
  await bar.getByRole("button", { name: "Delete" }).click();
  await expect(titles(page)).toHaveCount(1);
  await page.getByRole("checkbox", { name: two.identifier }).click();
  const toast = page.locator("[data-sonner-toast]");
  await toast.getByRole("button", { name: "Undo" }).hover();
  const { y, height } = (await toast.boundingBox())!;
  expect(y + height).toBeLessThanOrEqual((await bar.boundingBox())!.y);
});

test("a range is picked with Shift, and what is deleted can be restored from the trash", async ({
  muster,
  page,
}) => {
  const made: Issue[] = [];
  for (const title of ["One", "Two", "Three", "Four"]) made.push(await muster.issue(title));
  await muster.signIn(page, "/issues?sort=created_at");
  await page.getByRole("checkbox", { name: made[0]!.identifier }).click();
  await card(page, "Todo", "Three").click({ modifiers: ["Shift"] });
  await page.getByRole("toolbar").getByRole("button", { name: "Status" }).click();
  await page.getByRole("option", { name: "Backlog" }).click();
  await expect(card(page, "Backlog", "Two")).toBeVisible();
  await page.getByRole("toolbar").getByRole("button", { name: "Delete" }).click();
  await expect(titles(page)).toHaveText([/Four/]);
  await expect(page.getByText("Deleted 3 issues")).toBeVisible();

  await ask(page, "ControlOrMeta+k", "trash");
  await page.getByRole("button", { name: `Restore ${made[1]!.identifier}` }).click();
  await expect(page.getByRole("button", { name: "Restore" })).toHaveCount(2);
  await page.goBack();
  await expect(titles(page)).toHaveText([/Two/, /Four/]);
});

test.describe(() => {
  test.use({ setup: { scripts: { writer } } });

  test("the assignee picker says who cannot be chosen, and hands over in one request", async ({
    muster,
    page,
  }) => {
    await muster.agent("Private", "writer", { visibility: "private" });
    const shared = await muster.agent("Shared", "writer", { visibility: "workspace" });
    const issues = [await muster.issue("Alpha"), await muster.issue("Beta")];
    await muster.signInAs(await muster.member("Sample Teammate"), page);
    await expect(titles(page)).toHaveCount(2);
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.press("a");
    const refused = page.getByRole("option", { name: "Private" });
    await expect(refused).toBeDisabled();
    await expect(refused).toContainText("has not shared it with you");

    const writes: unknown[] = [];
    page.on("request", (request) => request.method() !== "GET" && writes.push(request.postDataJSON()));
    await page.getByRole("option", { name: /^Shared/ }).click();
    await expect(page.getByRole("dialog")).toContainText("2 runs");
    await page.getByLabel("Hand-off note").fill("Mind the gap");
    await page.getByLabel("Don’t start yet").check();
    await page.getByRole("button", { name: "Assign", exact: true }).click();
    await expect(card(page, "Todo", "Beta")).toContainText("Not started");
    expect(writes).toMatchObject([{ updates: { ...shared, note: "Mind the gap", suppress_run: true } }]);
    for (const { id } of issues) {
      const { data } = await muster.api.GET("/api/issues/{id}/comments", { params: { path: { id } } });
      expect(data).toContainEqual(expect.objectContaining({ content: "Mind the gap" }));
    }
  });
});
