import type { Locator, Page } from "@playwright/test";

import { expect } from "./test";

/** An issue lands where the page shows that it will, so this lets go only once that is the zone's top. */
export async function dragToTop(page: Page, source: Locator, zone: Locator) {
  await source.hover();
  await page.mouse.down();
  await expect(async () => {
    // The page may scroll while an issue is held.
    const to = (await zone.boundingBox())!;
    await page.mouse.move(to.x + 15, to.y + 8, { steps: 8 });
    await page.mouse.move(to.x + 20, to.y + 6);
    expect(await zone.getAttribute("data-drop-gap")).toBe("0");
  }).toPass();
  await page.mouse.up();
}

/** Presses Escape, and waits until no dialog or menu is left to take the next key. */
export async function dismiss(page: Page) {
  await page.keyboard.press("Escape");
  await expect(page.locator("[role=dialog], [role=menu]")).toHaveCount(0);
}

/** Opens a dialog by its key, types in it and submits it. */
export async function ask(page: Page, key: string, text: string, submit = "Enter") {
  const dialog = page.getByRole("dialog");
  await page.keyboard.press(key);
  await expect(dialog.locator("input:focus")).toBeVisible();
  await page.keyboard.type(text);
  await page.keyboard.press(submit);
  await expect(dialog).toBeHidden();
}
