import { type Page, test as base, expect } from "@playwright/test";

import { Muster, type Setup } from "./muster";

export { expect };

/** Each test has a server of its own, and fails on an uncaught error or a breach of the Content-Security-Policy. */
export const test = base.extend<{ setup: Setup; muster: Muster }>({
  setup: [{}, { option: true }],
  muster: async ({ setup, context }, provide) => {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on(
      "console",
      (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
    );
    const muster = new Muster();
    try {
      await muster.start(setup);
      await provide(muster);
    } finally {
      await muster.stop();
    }
    expect(faults).toEqual([]);
  },
});

export const column = (page: Page, status: string) => page.getByRole("region", { name: status, exact: true });
export const card = (page: Page, status: string, title: string) =>
  column(page, status).getByRole("link", { name: title });

export async function choose(page: Page, opener: string | RegExp, option: string | RegExp) {
  await page.getByRole("button", { name: opener }).click();
  await page.getByRole("option", { name: option }).click();
}
