import { textFile } from "./support/files";
import { dismiss } from "./support/gestures";
import { writer } from "./support/scripts";
import { card, choose, editor, expect, test } from "./support/test";

test.use({ setup: { scripts: { writer } } });

test("drafts survive a reload, and a stale edit is a conflict that loses neither text", async ({
  muster,
  page,
}) => {
  const issue = await muster.issue("Plan", { description: "First\n\nSecond" });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByRole("button", { name: "Edit the description" }).click();
  await expect(editor(page, "Description")).toBeFocused();
  await page.keyboard.type(", mine");
  await editor(page, "Comment").fill("Half a thought");
  await muster.update(issue, { description: "First, theirs\n\nSecond" });
  await page.reload();

  await expect(editor(page, "Comment")).toHaveText("Half a thought");
  await expect(page.getByRole("alert").filter({ hasText: "Someone changed this" })).toContainText(
    "First, theirs",
  );
  await expect(page.getByRole("button", { name: "Save" })).toBeDisabled();
  await page.getByRole("button", { name: "Combine both" }).click();
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(async () => (await muster.read(issue)).description).toBe("First, theirs\n\nSecond, mine");
});

test("a change that overtakes a save is a conflict too", async ({ muster, page }) => {
  const issue = await muster.issue("Plan", { description: "First" });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByRole("button", { name: "Edit the description" }).click();
  await editor(page, "Description").fill("Mine");
  const overtake = () => muster.update(issue, { description: "Theirs" });
  await page.route(`**/api/issues/${issue.id}`, (route) => overtake().then(() => route.continue()), {
    times: 1,
  });
  await page.getByRole("button", { name: "Save" }).click();

  await expect(page.getByRole("alert").filter({ hasText: "Someone changed this" })).toContainText("Theirs");
  expect((await muster.read(issue)).description).toBe("Theirs");
  await page.getByRole("button", { name: "Replace it with mine" }).click();
  await expect.poll(async () => (await muster.read(issue)).description).toBe("Mine");
});

test("every property is edited in place, and another person's history tells each change", async ({
  muster,
  page,
  otherBrowser,
}) => {
  await muster.api.POST("/api/labels", { body: { name: "bug", color: "#d1242f" } });
  await muster.api.POST("/api/properties", { body: { name: "Points", type: "number" } });
  const parent = await muster.issue("Checkout");
  const issue = await muster.issue("Plan", {
    ...(await muster.agent("Scribe", "writer")),
    status: "backlog",
  });
  const theirs = await otherBrowser();
  await muster.signInAs(await muster.member("Sample Reviewer"), theirs, `/issues/${issue.identifier}`);
  await muster.signIn(page, `/issues/${issue.identifier}`);
  const told = (text: string) => expect(theirs.getByRole("region", { name: "Activity" })).toContainText(text);
  async function enter(opener: string | RegExp, text: string) {
    await page.getByRole("button", { name: opener }).click();
    await page.getByRole("dialog").locator("input").first().fill(text);
  }

  await choose(page, /^Labels/, "bug");
  await dismiss(page);
  await told("added the label bug");
  await page.getByRole("button", { name: "Due date" }).click();
  await page.getByRole("button", { name: "Tomorrow" }).click();
  await told("set the due date to");
  await enter(/^Points/, "5");
  await page.keyboard.press("Enter");
  await told("set Points to 5");
  await enter(/^Parent/, "Checkout");
  await page.getByRole("option", { name: "Checkout" }).click();
  await told(`made it a sub-issue of ${parent.identifier}`);
  await choose(page, "No stage", "Stage 1");
  await told("moved it to stage 1");
  await enter(/^Model/, "large");
  await page.getByRole("option", { name: "Use “large”" }).click();
  await told("set the model to large");

  await enter("Add metadata", "two words");
  await page.getByLabel("Value").fill("42");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
  await page.getByLabel("Key", { exact: true }).fill("build");
  await page.keyboard.press("Enter");
  await told("set build to 42");
  expect(await muster.read(issue)).toMatchObject({ stage: 1, model: "large", metadata: { build: 42 } });
  await page.getByRole("button", { name: "build 42" }).click();
  await page.getByRole("button", { name: "Remove" }).click();
  await told("cleared build");

  // What arrived live reads the same as what is loaded.
  const history = async () => {
    await theirs.getByRole("button", { name: "earlier changes" }).click();
    return theirs
      .getByRole("region", { name: "Activity" })
      .locator("p:has(time)")
      .evaluateAll((lines) => lines.map((line) => line.textContent.split("·")[0]));
  };
  const live = await history();
  expect(live).toHaveLength(9);
  await theirs.reload();
  await expect(theirs.getByText("cleared build")).toBeVisible();
  await theirs
    .getByRole("button", { name: "Change subscribers" })
    .and(theirs.locator("[title]:not([title=''])"))
    .waitFor();
  expect(await history()).toEqual(live);
});

test("sub-issues are added, staged and finished in place", async ({ muster, page }) => {
  const issue = await muster.issue("Plan");
  const first = await muster.issue("Design", { parent_issue_id: issue.id, stage: 1 });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  const list = page.getByRole("region", { name: "Sub-issues" });
  await list.getByRole("button", { name: "Add to stage 1" }).click();
  await page.getByRole("dialog").getByLabel("Title").fill("Build");
  await page.getByRole("button", { name: "Create issue" }).click();
  await expect(list).toContainText(/Stage 10\/2.*Design.*Build/);

  await list.getByRole("button", { name: "Change stage" }).last().click();
  await page.getByRole("option", { name: "Stage 2" }).click();
  await choose(page, `Change status: ${first.identifier}`, "Done");
  await expect(list).toContainText(/Sub-issues1\/2Stage 11\/1.*Design.*Stage 20\/1.*Build/);
  await list.getByRole("link", { name: "Build" }).click();
  await expect(page.getByRole("link", { name: "Plan" })).toBeVisible();
});

test("a file that was attached from elsewhere shows, and can be deleted", async ({ muster, page }) => {
  const issue = await muster.issue("Plan");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(page.getByText("created the issue")).toBeVisible();
  await muster.upload(textFile("trace.txt", "timeout"), issue);
  await page.getByRole("button", { name: "Delete trace.txt" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("trace.txt")).toHaveCount(0);
});

test("deleting can be undone, and someone who has the issue open is told", async ({
  muster,
  page,
  otherBrowser,
}) => {
  const [issue, theirs] = [await muster.issue("Plan"), await otherBrowser()];
  await muster.signIn(theirs, `/issues/${issue.identifier}`);
  await expect(theirs.getByLabel("Title")).toHaveValue("Plan");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByRole("button", { name: "Actions for this issue" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  // A message stays for as long as the pointer is on it.
  await page.getByRole("button", { name: "Undo" }).hover();
  await expect(theirs.getByText(`${issue.identifier} has been deleted`)).toBeVisible();
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(card(page, "Todo", "Plan")).toBeVisible();
  await expect(theirs.getByText("restored it")).toBeVisible();
});

test("an issue is worked on with the keyboard alone", async ({ muster, page }) => {
  const issue = await muster.issue("Plan");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  const { keyboard } = page;
  await expect(editor(page, "Comment")).toBeVisible();
  await expect(page.getByRole("button", { name: "Unsubscribe" })).toBeVisible();

  await keyboard.press("e");
  await expect(editor(page, "Description")).toBeFocused();
  await keyboard.type("Round to the cent");
  await keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByText("edited the description")).toBeVisible();
  await keyboard.press("p");
  await expect(page.getByRole("combobox")).toBeFocused();
  await keyboard.type("urg");
  await keyboard.press("Enter");
  await expect(page.getByText("set the priority to Urgent")).toBeVisible();

  await keyboard.press("m");
  await keyboard.type("On it");
  await keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByRole("article")).toContainText("On it");
  // However quick the keys, the menu is closed before it has begun to appear.
  await page.addStyleTag({ content: ".floating { animation-delay: 1000s !important }" });
  await keyboard.press("Shift+Tab");
  await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  await expect(page.getByRole("menuitem", { name: "Edit" })).toBeFocused();
  await keyboard.press("Enter");
  await expect(editor(page, "Edit the comment")).toBeFocused();
  await keyboard.type(" now");
  await keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByRole("article")).toContainText(/edited.*On it now/);

  await keyboard.press("Shift+S");
  await expect(page.getByRole("button", { name: "Subscribe", exact: true })).toBeVisible();
  const subscribers = () =>
    muster.api.GET("/api/issues/{id}/subscribers", { params: { path: { id: issue.id } } });
  await expect.poll(async () => (await subscribers()).data).toEqual([]);
});
