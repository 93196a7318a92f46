import { expect, test } from "./support/test";

test("Markdown is never HTML, requests nothing, and survives an edit unchanged", async ({ muster, page }) => {
  const description =
    "* odd  bullet\r\n\r\n<b>bold</b> ![pixel](/pixel.png) [link](javascript:void(0))\r\n\r\n|a|b|\r\n|-|-|\r\n\r\n中文";
  const issue = await muster.issue("Sources", { description });
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(page.getByText("<b>bold</b>")).toBeVisible();
  await expect(page.locator(".prose").locator("img, b, [href^=javascript]")).toHaveCount(0);

  await page.getByRole("button", { name: "Edit the description" }).click();
  await expect(page.locator(".cm-content[aria-label=Description]")).toBeFocused();
  await page.keyboard.type("!");
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(async () => (await muster.read(issue)).description).toBe(`${description}!`);
  expect(requested.filter((url) => url.includes("pixel"))).toEqual([]);
});

test("drafts survive a reload, and a stale edit is a conflict that loses neither text", async ({
  muster,
  page,
}) => {
  const issue = await muster.issue("Plan", { description: "First" });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByRole("button", { name: "Edit the description" }).click();
  await page.locator(".cm-content[aria-label=Description]").fill("Mine");
  await page.locator(".cm-content[aria-label=Comment]").fill("Half a thought");
  await muster.update(issue, { description: "Theirs" });
  await page.reload();

  await expect(page.getByRole("textbox", { name: "Comment" })).toHaveText("Half a thought");
  await expect(page.getByRole("alert").filter({ hasText: "Someone changed this" })).toContainText("Theirs");
  await page.getByRole("button", { name: "Replace it with mine" }).click();
  await expect.poll(async () => (await muster.read(issue)).description).toBe("Mine");
});

test("comments form threads, keys become links, and sub-issues are added in place", async ({
  muster,
  page,
}) => {
  const [issue, related] = [await muster.issue("Plan"), await muster.issue("Related")];
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await page.getByLabel("Title").fill("A better plan");
  await page.keyboard.press("Enter");
  await expect(page.getByText("renamed it to “A better plan”")).toBeVisible();

  await page.locator(".cm-content[aria-label=Comment]").fill(`See ${related.identifier}`);
  await page.keyboard.press("ControlOrMeta+Enter");
  const thread = page.getByRole("article");
  await expect(thread.getByRole("link", { name: related.identifier })).toHaveAttribute(
    "href",
    `/${muster.slug}/issues/${related.identifier}`,
  );
  await thread.getByRole("button", { name: "Reply…" }).click();
  await thread.locator(".cm-content").fill("Agreed");
  await thread.getByRole("button", { name: "Reply", exact: true }).click();
  await expect(thread.locator(".prose")).toHaveText([/See/, "Agreed"]);

  await page.getByRole("button", { name: "Add a sub-issue" }).click();
  await page.getByRole("dialog").getByLabel("Title").fill("First part");
  await page.getByRole("button", { name: "Create issue" }).click();
  await page.getByRole("region", { name: "Sub-issues" }).getByRole("link", { name: "First part" }).click();
  await expect(page.getByRole("link", { name: "A better plan" })).toBeVisible();
});
