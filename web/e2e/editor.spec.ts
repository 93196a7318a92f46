import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import type { Issue } from "../src/api/schema";
import { give, picture, textFile } from "./support/files";
import { dismiss } from "./support/gestures";
import type { Muster } from "./support/muster";
import { writer } from "./support/scripts";
import { editor, expect, test } from "./support/test";

test.use({ setup: { scripts: { writer } } });

async function comments(muster: Muster, { id }: Issue) {
  const { data } = await muster.api.GET("/api/issues/{id}/comments", { params: { path: { id } } });
  return data!.map(({ content }) => content);
}

/** Keeps requests to `url` waiting until the function that it returns is called. */
async function hold(page: Page, url: string) {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.continue()));
  return release;
}

async function compose(muster: Muster, page: Page) {
  const issue = await muster.issue("Plan");
  await muster.signIn(page, `/issues/${issue.identifier}`);
  const box = editor(page, "Comment");
  await box.click();
  return { issue, box };
}

for (const [endings, description] of Object.entries({
  CRLF: "* odd  bullet\r\n\r\n__bold__ \\* [@Old](mention://member/gone)\r\n\r\n|a|b|\r\n|-|-|\r\n\r\n中文",
  mixed: "one\r\ntwo\nthree\rfour\t \n\n\n1) 中文",
})) {
  test(`Markdown with ${endings} line endings survives an edit unchanged`, async ({ muster, page }) => {
    const issue = await muster.issue("Sources", { description });
    await muster.signIn(page, `/issues/${issue.identifier}`);
    await page.getByRole("button", { name: "Edit the description" }).click();
    await expect(editor(page, "Description")).toBeFocused();
    await page.keyboard.type("!");
    await page.getByRole("button", { name: "Save" }).click();
    await expect.poll(async () => (await muster.read(issue)).description).toBe(`${description}!`);
  });
}

test("Markdown is never HTML, requests nothing, and cannot misname a person", async ({ muster, page }) => {
  const reviewer = await muster.member("Sample Reviewer");
  const description = `<b>bold</b> ![pixel](/pixel.png) [link](javascript:void(0)) [@Owner](mention://member/${reviewer.id})`;
  const issue = await muster.issue("Sources", { description });
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(page.locator(".prose")).toHaveText("<b>bold</b> pixel link @Sample Reviewer");
  await expect(page.locator(".prose").locator("img, b, [href^=javascript]")).toHaveCount(0);
  expect(requested.filter((url) => url.includes("pixel"))).toEqual([]);
});

test("Markdown that nests too deeply to parse shows as text", async ({ muster, page }) => {
  const issue = await muster.issue("Deep", { description: `${">".repeat(10_000)} bottom` });
  await muster.signIn(page, `/issues/${issue.identifier}`);
  await expect(page.locator(".prose")).toContainText(">>> bottom");
  await expect(page.getByText("created the issue")).toBeVisible();
});

test("people and issues are completed, and a mention is edited as one thing", async ({ muster, page }) => {
  const reviewer = await muster.member("Sample Reviewer");
  const related = await muster.issue("Refunds for bundles");
  const prefix = related.identifier.split("-")[0];
  const { issue, box } = await compose(muster, page);

  async function complete(typed: string, option: string) {
    await page.keyboard.type(typed);
    await expect(page.getByRole("option")).toHaveText([new RegExp(option)]);
    await page.keyboard.press("Enter");
  }
  await complete("@rev", "Sample Reviewer");
  await expect(box).toHaveText("@Sample Reviewer ");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Backspace");
  await expect(box).not.toContainText("Sample");

  await complete("@Sample R", "Sample Reviewer");
  await complete(`see ${prefix}-refund`, related.title);
  // Enter after a whole key ends the line.
  await complete(`and ${related.identifier}`, related.title);
  await page.keyboard.type("@");
  await expect(page.getByRole("listbox")).toBeInViewport();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox")).toBeHidden();
  await page.keyboard.press("ControlOrMeta+Enter");

  await expect
    .poll(() => comments(muster, issue))
    .toEqual([
      `[@Sample Reviewer](mention://member/${reviewer.id}) see ${related.identifier} and ${related.identifier}\n@`,
    ]);
  await page.getByRole("article").getByRole("link", { name: related.identifier }).first().click();
  await expect(page.getByLabel("Title")).toHaveValue(related.title);
});

test("completion works inside a dialog, which Escape leaves open", async ({ muster, page }) => {
  await muster.member("Sample Reviewer");
  await muster.signIn(page);
  await page.getByRole("button", { name: "New issue" }).first().click();
  await editor(page, "Description").click();
  await page.keyboard.type("@");
  await expect(page.getByRole("listbox")).toBeInViewport();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox")).toBeHidden();
  await page.keyboard.type("rev");
  await page.getByRole("option", { name: "Sample Reviewer" }).click();
  await expect(editor(page, "Description")).toHaveText("@Sample Reviewer ");
});

test("shortcuts and the toolbar format text, which can be previewed", async ({ muster, page }) => {
  const { issue } = await compose(muster, page);
  await page.keyboard.type("urgent");
  await page.keyboard.press("ControlOrMeta+b");
  await page.getByRole("button", { name: "Checklist" }).click();
  await page.keyboard.press("End");
  await page.keyboard.type("\ndocs");
  await page.keyboard.press("ControlOrMeta+Shift+ArrowLeft");
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("/docs");
  await page.getByRole("button", { name: "Preview" }).click();
  await expect(page.locator(".prose strong")).toHaveText("urgent");
  await page.getByRole("button", { name: "Comment", exact: true }).click();
  // The second tick is made while the first is still on its way.
  const release = await hold(page, "**/api/comments/*");
  await page.getByRole("checkbox", { name: "urgent" }).click();
  await page.getByRole("checkbox", { name: "docs" }).click();
  release();
  await expect.poll(() => comments(muster, issue)).toEqual(["- [x] **urgent**\n- [x] [docs](/docs)"]);
});

test("pasted, dropped and chosen files are attached in order, and can be looked at", async ({
  muster,
  page,
}) => {
  const shot = await picture(page, "cart [1].png", "Total: $19.98");
  const { box } = await compose(muster, page);
  const send = page.getByRole("button", { name: "Comment", exact: true });
  const release = await hold(page, "**/api/upload-file");

  await page.keyboard.type("Before");
  await give(box, "paste", [shot, textFile("server.txt", "<b>timeout</b>")]);
  await expect(box).toContainText("Uploading server.txt…");
  await page.keyboard.type("After");
  await expect(send).toBeDisabled();
  release();
  await expect(box.locator(".cm-line")).toHaveText(["Before", "cart [1].png", "server.txt", "After"]);
  await give(box, "drop", [textFile("notes.md", "Notes")]);
  await expect(box.getByText("notes.md", { exact: true })).toBeVisible();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach files" }).click();
  await (await chooser).setFiles(textFile("dump.bin", "bytes"));
  await expect(box.getByText("dump.bin", { exact: true })).toBeVisible();
  await send.click();

  const thread = page.getByRole("article");
  await expect(thread.locator(".prose")).toHaveText(
    /^Before\s+server.txt14 B\s+After\s+notes.md5 B\s+dump.bin5 B$/,
  );
  await expect(thread.getByRole("img", { name: "cart [1].png" })).not.toHaveJSProperty("naturalWidth", 0);
  await thread.getByRole("button", { name: "server.txt" }).click();
  await expect(page.getByRole("dialog")).toContainText("<b>timeout</b>");
  await dismiss(page);
  const download = page.waitForEvent("download");
  await thread.getByRole("button", { name: "dump.bin" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toBe("bytes");
});

test("a failed upload or comment says so, loses no text, and is not posted twice", async ({
  muster,
  page,
}) => {
  const { issue, box } = await compose(muster, page);
  await page.route("**/api/upload-file", (route) => route.abort());
  await page.keyboard.type("Kept");
  await give(box, "paste", [textFile("lost.txt", "x")]);
  await expect(page.getByText("The server cannot be reached.")).toBeVisible();
  await box.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(100 * 2 ** 20 + 1)], "huge.bin"));
    element.dispatchEvent(new ClipboardEvent("paste", { bubbles: true, clipboardData }));
  });
  await expect(page.getByText("A file can be at most 100 MiB.")).toBeVisible();
  await expect(box).toHaveText("Kept");

  // The server takes the comment, and its reply is lost.
  await page.route("**/comments", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const send = page.getByRole("button", { name: "Comment", exact: true });
  await send.click();
  await expect(page.getByRole("main").getByRole("alert")).toBeVisible();
  await send.click();
  await expect(box).not.toContainText("Kept");
  expect(await comments(muster, issue)).toEqual(["Kept"]);
});

test("Enter in an input method saves, sends and picks nothing", async ({ muster, page }) => {
  await muster.agent("zhong文", "writer");
  const { issue, box } = await compose(muster, page);
  const input = await page.context().newCDPSession(page);
  async function composeWord(modifiers = 0) {
    await input.send("Input.imeSetComposition", { text: "zhong", selectionStart: 5, selectionEnd: 5 });
    await input.send("Input.dispatchKeyEvent", {
      type: "rawKeyDown",
      key: "Enter",
      code: "Enter",
      windowsVirtualKeyCode: 229,
      modifiers,
    });
    await input.send("Input.insertText", { text: "中" });
  }

  await page.keyboard.type("@");
  await expect(page.getByRole("option", { name: "zhong文" })).toBeVisible();
  await composeWord();
  const CONTROL = 2;
  await composeWord(CONTROL);
  await expect(box).toHaveText("@中中");

  const title = page.getByLabel("Title");
  await title.click();
  await composeWord();
  await expect(title).toBeFocused();
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await muster.read(issue)).title).toBe("Plan中");
  expect(await comments(muster, issue)).toEqual([]);
});
