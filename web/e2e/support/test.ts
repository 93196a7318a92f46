import {
  type BrowserContext,
  type BrowserContextOptions,
  type Locator,
  type Page,
  test as base,
  expect,
} from "@playwright/test";

import { Muster, type Setup } from "./muster";
import { serveWorkingTree } from "./working-tree";

export { expect };

interface Fixtures {
  setup: Setup;
  /** Uncaught errors and breaches of the Content-Security-Policy, any of which fails the test. */
  faults: string[];
  /** A server of the test's own. */
  muster: Muster;
  /** Opens a page in another browser profile, which is signed in as nobody. */
  otherBrowser: (options?: BrowserContextOptions) => Promise<Page>;
}

async function prepare(context: BrowserContext, muster: Muster, faults: string[]) {
  context.on("weberror", (error) => faults.push(String(error.error().stack)));
  context.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
  );
  await serveWorkingTree(context, muster.origin);
}

export const test = base.extend<Fixtures>({
  setup: [{}, { option: true }],
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  faults: async ({}, provide) => {
    const faults: string[] = [];
    await provide(faults);
    expect(faults).toEqual([]);
  },
  muster: async ({ setup, context, faults }, provide) => {
    const muster = new Muster();
    try {
      await muster.start(setup);
      await prepare(context, muster, faults);
      await provide(muster);
    } finally {
      await muster.stop();
    }
  },
  otherBrowser: async ({ browser, muster, faults }, provide) => {
    const contexts: BrowserContext[] = [];
    await provide(async (options) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      await prepare(context, muster, faults);
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
});

export const column = (page: Page, status: string) => page.getByRole("region", { name: status, exact: true });
export const card = (page: Page, status: string, title: string) =>
  column(page, status).getByRole("link", { name: title });

/** A Markdown editor, once it has loaded in place of its stand-in. */
export const editor = (within: Page | Locator, label: string) =>
  within.locator(`.cm-content[aria-label="${label}"]`);

export async function choose(page: Page, opener: string | RegExp, option: string | RegExp) {
  await page.getByRole("button", { name: opener }).click();
  await page.getByRole("option", { name: option }).click();
}
