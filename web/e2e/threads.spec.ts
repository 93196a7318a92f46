import type { Locator } from "@playwright/test";

import { dismiss } from "./support/gestures";
import { editor, expect, test } from "./support/test";

async function act(thread: Locator, nth: number, action: string) {
  await thread.getByRole("button", { name: "Actions for this comment" }).nth(nth).click();
  await thread.page().getByRole("menuitem", { name: action }).click();
}

test("two people reply, react, edit, resolve and delete, and each sees the other", async ({
  muster,
  page,
  otherBrowser,
}) => {
  const [issue, reviewer, theirs] = [
    await muster.issue("Plan"),
    await muster.member("Sample Reviewer"),
    await otherBrowser(),
  ];
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await muster.signInAs(reviewer, theirs, `/issues/${issue.identifier}`);
  const [thread, theirThread] = [page.getByRole("article"), theirs.getByRole("article")];

  await editor(page, "Comment").fill("Seven days or thirty?");
  await page.keyboard.press("ControlOrMeta+Enter");
  await theirThread.getByRole("button", { name: "Reply…" }).click();
  await editor(theirThread, "Reply").fill("Thrity");
  await theirThread.getByRole("button", { name: "Reply", exact: true }).click();
  await expect(thread.locator(".prose")).toHaveText(["Seven days or thirty?", "Thrity"]);
  await expect(page.getByRole("button", { name: "Change subscribers" })).toHaveAttribute(
    "title",
    /Sample Reviewer/,
  );

  await theirThread.getByRole("button", { name: "Actions for this comment" }).first().click();
  await expect(theirs.getByRole("menuitem")).toHaveText([
    "Resolve the thread",
    "Copy link",
    "Copy as Markdown",
  ]);
  await dismiss(theirs);
  await expect(theirThread.getByRole("button", { name: "Actions for this comment" }).first()).toBeFocused();
  await act(theirThread, 1, "Edit");
  await expect(editor(theirThread, "Edit the comment")).toBeFocused();
  await editor(theirThread, "Edit the comment").fill("Thirty");
  await theirs.keyboard.press("ControlOrMeta+Enter");
  await expect(thread).toContainText(/edited.*Thirty/);

  await thread.getByRole("button", { name: "Add a reaction" }).last().click();
  await page.getByRole("button", { name: "👍" }).click();
  await theirThread.getByRole("button", { name: "👍 1", pressed: false }).click();
  await thread.getByRole("button", { name: "👍 2", pressed: true }).click();
  await expect(theirThread.getByRole("button", { name: "👍 1", pressed: true })).toBeVisible();

  await act(thread, 1, "Resolve with this reply");
  await expect(theirThread.locator(".prose")).toHaveText(["Thirty"]);
  await theirThread.getByRole("button", { name: "Resolved by" }).click();
  await theirThread.getByRole("button", { name: "Reopen" }).click();
  await expect(thread.locator(".prose")).toHaveCount(2);

  await act(thread, 0, "Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(theirThread).toBeHidden();
});

test("a link to a comment unfolds its resolved thread and marks it", async ({ muster, page }) => {
  const issue = await muster.issue("Plan", { description: "Line\n\n".repeat(80) });
  const root = await muster.comment(issue, "Question");
  const reply = await muster.comment(issue, "Answer", root.id);
  await muster.api.POST("/api/comments/{id}/resolve", { params: { path: { id: root.id } } });
  await muster.signIn(page, `/issues/${issue.identifier}#${reply.id}`);
  await expect(page.getByRole("article").locator("[aria-current=true]")).toContainText("Answer");
  await expect(page.getByText("Answer")).toBeInViewport();
});

test("3,000 comments can be read from first to last, with few of them on the page at once", async ({
  muster,
  page,
}) => {
  test.setTimeout(400_000);
  const issue = await muster.issue("Long");
  const root = await muster.comment(issue, "Remark 1");
  const posted = [root];
  // Half are one thread, and half are threads of their own.
  const post = (number: number) =>
    muster.comment(issue, `Remark ${number}`, number <= 1501 ? root.id : undefined);
  while (posted.length < 3000)
    posted.push(
      ...(await Promise.all(Array.from({ length: 50 }, (_, index) => post(posted.length + index + 1)))),
    );
  posted.sort((a, b) => a.seq - b.seq);
  const remark = (place: number) => page.getByText(posted.at(place)!.content, { exact: true });

  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(remark(0)).toBeInViewport();
  await page.getByRole("button", { name: "Jump to the latest" }).click();
  // Its neighbours appear, and must not push it away.
  await expect(remark(-12)).toBeAttached();
  await expect(remark(-1)).toBeInViewport();
  await page.goto(muster.url(`/issues/${issue.identifier}#${posted[1450]!.id}`));
  await expect(remark(1440)).toBeAttached();
  await expect(remark(1450)).toBeInViewport();
  for (let number = 1455; number <= 1560; number += 5) await remark(number).scrollIntoViewIfNeeded();
  expect(await page.locator(".prose").count()).toBeLessThan(200);
});
