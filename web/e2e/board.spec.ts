import type { Locator, Page, WebSocketRoute } from "@playwright/test";

import { card, column, expect, test } from "./support/test";

/** A card lands where the board shows that it will, so this lets go only once that is the top. */
async function dragToTop(page: Page, source: Locator, name: string) {
  await source.hover();
  await page.mouse.down();
  await expect(async () => {
    // The board may scroll while a card is held.
    const to = (await column(page, name).boundingBox())!;
    await page.mouse.move(to.x + 15, to.y + 15, { steps: 8 });
    await page.mouse.move(to.x + 20, to.y + 10);
    expect(await column(page, name).getAttribute("data-drop-gap")).toBe("0");
  }).toPass();
  await page.mouse.up();
}

test("two browsers see each other's changes", async ({ muster, page, browser }) => {
  await muster.issue("Alpha");
  await muster.issue("Beta", { status: "in_progress" });
  const other = await browser.newPage();
  await muster.signIn(page);
  await muster.signIn(other);
  await expect(card(other, "Todo", "Alpha")).toBeVisible();
  await expect(card(other, "In progress", "Beta")).toBeVisible();

  await dragToTop(page, card(page, "Todo", "Alpha"), "In progress");
  await expect(column(other, "In progress").getByRole("link")).toHaveText([/Alpha/, /Beta/]);
  await dragToTop(other, card(other, "In progress", "Beta"), "In progress");
  await expect(column(page, "In progress").getByRole("link")).toHaveText([/Beta/, /Alpha/]);
  await dragToTop(page, card(page, "In progress", "Beta"), "Blocked");
  await expect(card(other, "Blocked", "Beta")).toBeVisible();
  await expect(page).toHaveURL(muster.url("/issues"));
  await other.close();
});

test("the board catches up after a dropped connection, without reading the lists again", async ({
  muster,
  page,
}) => {
  const moved = await muster.issue("Moved while away");
  let link: WebSocketRoute | undefined;
  let down = false;
  await page.routeWebSocket(/events\/stream/, async (socket) => {
    link = socket;
    if (down) await socket.close();
    else socket.connectToServer();
  });
  await page.route(/api\/events\?after/, (route) => route.abort());
  await muster.signIn(page);
  await expect(card(page, "Todo", moved.title)).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const reads: string[] = [];
  page.on("request", (request) => request.url().includes("/api/issues") && reads.push(request.url()));

  down = true;
  await link!.close();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await muster.update(moved, { status: "done" });
  await muster.issue("Made while away");
  down = false;

  await expect(column(page, "Todo").getByRole("link")).toHaveText([/Made while away/]);
  await expect(card(page, "Done", moved.title)).toBeVisible();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
  expect(reads).toEqual([]);
});

test("an edit shows at once and rolls back if it is refused", async ({ muster, page }) => {
  await muster.issue("Alpha");
  await muster.signIn(page);
  const request = new Promise<() => Promise<void>>((resolve) => {
    void page.route("**/api/issues/*", (route) =>
      resolve(() => route.fulfill({ status: 403, json: { error: "Not today." } })),
    );
  });
  await card(page, "Todo", "Alpha").focus();
  await page.keyboard.press("Shift+L");
  await expect(card(page, "In progress", "Alpha")).toBeVisible();
  const refuse = await request;
  await refuse();
  await expect(page.getByText("Not today.")).toBeVisible();
  await expect(card(page, "Todo", "Alpha")).toBeVisible();
});

test("an issue is made, changed, found and opened by keyboard alone", async ({ muster, page }) => {
  await muster.signIn(page);
  await expect(page.getByText("No issues yet")).toBeVisible();
  const dialog = page.getByRole("dialog");
  async function ask(key: string, text: string, submit = "Enter") {
    await page.keyboard.press(key);
    await expect(dialog).toBeVisible();
    await page.keyboard.type(text);
    await page.keyboard.press(submit);
    await expect(dialog).toBeHidden();
  }

  await ask("c", "Tidy the cart", "ControlOrMeta+Enter");
  await page.keyboard.press("j");
  await expect(card(page, "Todo", "Tidy the cart")).toBeFocused();
  await ask("p", "urgent");
  await ask("s", "review");
  await expect(card(page, "In review", "Tidy the cart").getByRole("img", { name: "Urgent" })).toBeVisible();
  await page.keyboard.press("?");
  await expect(dialog).toContainText("Change status");
  await page.keyboard.press("Escape");
  await ask("ControlOrMeta+k", "tidy the");
  await expect(page.getByLabel("Title")).toHaveValue("Tidy the cart");
  await page.keyboard.type("ga");
  await expect(page).toHaveURL(muster.url("/agents"));

  const { identifier } = await muster.issue("Found by its key");
  await page.reload();
  await expect(page.getByText("No agents yet")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type(identifier.toLowerCase());
  await expect(page.getByRole("option", { name: "Found by its key", selected: true })).toBeVisible();
});

test("a long column pages to its end and keeps its count true", async ({ muster, page }) => {
  const issues = await Promise.all(Array.from({ length: 230 }, (_, index) => muster.issue(`Chore ${index}`)));
  const last = (await muster.api.GET("/api/issues", { params: { query: { offset: 228 } } })).data!.issues;
  await muster.signIn(page);
  const todo = column(page, "Todo");
  await expect(todo.getByText(String(issues.length), { exact: true })).toBeVisible();
  await muster.update(last[1]!, { status: "done" });
  await expect(todo.getByText("229", { exact: true })).toBeVisible();

  await todo.getByRole("link").first().hover();
  await expect(async () => {
    await page.mouse.wheel(0, 30_000);
    expect(await todo.getByText(last[0]!.title, { exact: true }).count()).toBe(1);
  }).toPass();
  expect(await todo.getByRole("link").count()).toBeLessThan(30);
});
