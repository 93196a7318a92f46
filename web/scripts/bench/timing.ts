import type { Page } from "@playwright/test";

import { watchRequests } from "../../e2e/support/settle";

export const ROUNDS = 7;

declare global {
  /** Resolves to the time of the first frame after `holds` is true. */
  function frameAfter(holds: () => unknown): Promise<number>;
  /** The same, once `selector` matches. */
  function shown(selector: string): Promise<number>;
  /** When what the page was opened for showed. */
  var opened: Promise<number>;
  /** When a key was last pressed or text entered. */
  var lastInput: number;
}

function instrument(awaited: string) {
  globalThis.frameAfter = (holds) =>
    new Promise((resolve) => {
      const check = () =>
        holds() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(check);
      requestAnimationFrame(check);
    });
  globalThis.shown = (selector) => frameAfter(() => document.querySelector(selector));
  globalThis.opened = shown(awaited);
  for (const type of ["keydown", "beforeinput"])
    addEventListener(type, ({ timeStamp }) => (globalThis.lastInput = timeStamp), true);
}

/** Gives the milliseconds from the navigation until `selector` shows. */
export async function open(page: Page, url: string, selector: string): Promise<number> {
  await page.addInitScript(instrument, selector);
  await page.goto(url);
  return page.evaluate(() => opened);
}

/** Also waits for the code that the app fetches once its first page is up, as a person's first glance would. */
export async function openFully(page: Page, url: string, selector: string) {
  const settled = watchRequests(page);
  await Promise.all([page.waitForRequest(/issue-page.*\.js$/), open(page, url, selector)]);
  await settled();
}

export const median = (figures: number[]) =>
  Math.round(figures.toSorted((a, b) => a - b)[figures.length >> 1]!);
