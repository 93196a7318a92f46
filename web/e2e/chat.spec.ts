import { give, textFile } from "./support/files";
import { talker } from "./support/teammates";
import { choose, expect, test } from "./support/test";

test.use({ setup: { scripts: { talker } } });

test("a chat opens over a page, streams, stops, resumes and becomes an issue", async ({ muster, page }) => {
  await muster.agent("Guide", "talker");
  await muster.project("Shop", muster.repository("shop"));
  await muster.signIn(page, "/projects");
  await expect(page.getByRole("link", { name: "Shop" })).toBeVisible();
  await page.keyboard.press("ControlOrMeta+j");
  const chat = page.getByRole("region", { name: "Chat" });
  const [box, reply] = [
    chat.getByRole("textbox", { name: "Message" }),
    chat.getByRole("article", { name: "Guide" }),
  ];
  await expect(box).toBeFocused();
  await choose(page, "No project", "Shop");
  await give(box, "paste", [textFile("order.txt", "19.98")]);
  await expect(chat.getByRole("button", { name: "Remove order.txt" })).toBeVisible();
  await box.fill("Take your time: where do we round?");
  await box.press("Enter");

  await expect(chat.getByRole("article", { name: "You" })).toContainText(/where do we round.*order.txt/s);
  await expect(reply.locator(".prose")).toHaveText("Let me look.");
  await expect(box).toHaveValue("");
  await page.getByRole("link", { name: "Agents" }).click();
  await chat.getByRole("button", { name: "Stop" }).click();
  await chat.getByRole("button", { name: "Resume" }).click();
  await expect(reply.last()).toContainText("Prices are rounded in price.ts.");
  await expect(chat.getByRole("button", { name: "Stop" })).toBeHidden();

  await box.press("Escape");
  await expect(chat).toBeHidden();
  await page.getByRole("button", { name: /^Chat/ }).click();
  await chat.getByRole("button", { name: "Open as a page" }).click();
  await page.getByRole("main").getByRole("button", { name: "Actions for this chat" }).click();
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await page.getByLabel("Title").fill("Rounding");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Rounding" })).toBeVisible();
  await page.getByRole("button", { name: "Turn into an issue" }).click();
  await page.getByRole("log").getByRole("link", { name: /-1$/ }).click();
  await expect(page.getByLabel("Title")).toHaveValue("Rounding");
  await expect(page.getByRole("main")).toContainText("Prices are rounded in price.ts.");
  await expect(page.getByRole("region", { name: "Properties" })).toContainText("Shop");
});
