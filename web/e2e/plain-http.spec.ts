import { card, expect, test } from "./support/test";

const HOST = "muster.test";

test.use({
  setup: { flags: ["--public-url", `http://${HOST}`] },
  launchOptions: async ({ launchOptions }, provide) =>
    provide({ ...launchOptions, args: [`--host-resolver-rules=MAP ${HOST} 127.0.0.1`, "--no-proxy-server"] }),
});

test("sign-in, live updates and copying work outside a secure context", async ({ muster, page }) => {
  const link = new URL(await muster.signInLink());
  link.port = new URL(muster.origin).port;
  await page.goto(link.href);
  await expect(page.getByText("No issues yet")).toBeVisible();
  expect(await page.evaluate(() => isSecureContext)).toBe(false);

  await muster.issue("Alpha");
  await card(page, "Todo", "Alpha").click();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect(page.getByText("Copied")).toBeVisible();
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+v");
  await expect(page.locator(".cm-content")).toHaveText(page.url());
});
