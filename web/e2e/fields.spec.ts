import type { Page } from "@playwright/test";

import { ask, dismiss } from "./support/gestures";
import { card, choose, column, expect, test } from "./support/test";

async function act(page: Page, name: string, action: string) {
  await page.getByRole("button", { name: `Actions for ${name}` }).click();
  await page.getByRole("menuitem", { name: action }).click();
}

async function submit(page: Page, button = "Save") {
  await page.getByRole("dialog").getByRole("button", { name: button }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("a custom status is a column at once, and leaves its issues behind when deleted", async ({
  muster,
  page,
  otherBrowser,
}) => {
  await muster.issue("Alpha");
  const board = await otherBrowser();
  await muster.signIn(board);
  await muster.signIn(page, "/settings/statuses");
  for (const name of ["Testing", "Staging"]) {
    await page.getByRole("button", { name: "New status" }).click();
    await page.getByLabel("Name").fill(name);
    await choose(page, "Behaves as", "In review");
    await submit(page);
  }
  await act(page, "Staging", "Move up");
  await expect(board.getByRole("main").getByRole("heading", { name: /review|ing$/ })).toContainText([
    "In review",
    "Staging",
    "Testing",
  ]);

  await card(board, "Todo", "Alpha").focus();
  await ask(board, "s", "testing");
  await expect(card(board, "Testing", "Alpha")).toBeVisible();
  await expect
    .poll(async () => (await muster.api.GET("/api/issues")).data!.issues[0]!.status_category)
    .toBe("in_review");

  await act(page, "Testing", "Delete");
  await choose(page, "Move its issues to", "Staging");
  await submit(page, "Delete");
  await expect(card(board, "Staging", "Alpha")).toBeVisible();
  await expect(column(board, "Testing")).toBeHidden();
});

test("a label is made, put on an issue, renamed and deleted", async ({ muster, page, otherBrowser }) => {
  await muster.issue("Alpha");
  const board = await otherBrowser();
  await muster.signIn(board);
  await muster.signIn(page, "/settings/labels");
  await page.getByRole("button", { name: "New label" }).click();
  await page.getByLabel("Name").fill("bgu");
  await choose(page, "Colour", "Red");
  await submit(page);

  const alpha = card(board, "Todo", "Alpha");
  await alpha.focus();
  await board.keyboard.press("t");
  await board.getByRole("option", { name: "bgu" }).click();
  await dismiss(board);
  await expect(alpha).toContainText("bgu");

  await act(page, "bgu", "Edit");
  await page.getByLabel("Name").fill("bug");
  await submit(page);
  await expect(alpha).toContainText("bug");
  await act(page, "bug", "Delete");
  await submit(page, "Delete");
  await expect(alpha).not.toContainText("bug");
});

test("a property keeps its values through a renamed option, and only admins define one", async ({
  muster,
  page,
  otherBrowser,
}) => {
  await muster.issue("Alpha");
  await muster.signIn(page, "/settings/properties");
  await page.getByRole("button", { name: "New property" }).click();
  await page.getByLabel("Name").fill("Severity");
  await page.getByLabel("Option 1").fill("Minor");
  await page.getByRole("button", { name: "Add an option" }).click();
  await page.getByLabel("Option 2").fill("Major");
  await submit(page);
  const { id } = (await muster.api.GET("/api/properties")).data!.properties[0]!;

  const other = await otherBrowser();
  await muster.signInAs(await muster.member("Sample Teammate"), other, "/settings/properties");
  await expect(other.getByText("Severity")).toBeVisible();
  await expect(other.getByRole("main").getByRole("button")).toHaveCount(0);
  await other.goto(muster.url(`/issues?layout=table&columns=property:${id}`));
  await choose(other, "Severity:", "Major");
  await expect
    .poll(async () => (await muster.api.GET("/api/properties")).data!.properties[0]!.usage_count)
    .toBe(1);

  await act(page, "Severity", "Edit");
  await page.getByLabel("Option 2").fill("Critical");
  await submit(page);
  await expect(other.getByRole("row", { name: "Alpha" })).toContainText("Critical");
  await act(page, "Severity", "Archive");
  await expect(page.getByRole("region", { name: "Archived" })).toContainText("Severity");
  await expect(other.getByRole("columnheader")).toHaveText(["Title"]);
});
