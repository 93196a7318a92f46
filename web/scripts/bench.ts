import type { Page } from "@playwright/test";

import { test } from "../e2e/support/test";

const ISSUES = 1250;
const ROUNDS = 7;
const STATUSES = ["backlog", "todo", "in_progress", "in_review", "done"];
const CARD = "section a[href*='/issues/']";

declare global {
  /** Resolves to the time of the first frame after `selector` matches. */
  function shown(selector: string): Promise<number>;
  var firstCard: Promise<number>;
}

function instrument(card: string) {
  globalThis.shown = (selector) =>
    new Promise((resolve) => {
      const check = () =>
        document.querySelector(selector)
          ? setTimeout(() => resolve(performance.now()))
          : requestAnimationFrame(check);
      requestAnimationFrame(check);
    });
  globalThis.firstCard = shown(card);
}

async function measure(page: Page, url: string) {
  await page.addInitScript(instrument, CARD);
  await page.goto(url);
  const board = await page.evaluate(async () => {
    const firstCardMs = await firstCard;
    const scripts = (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).filter(
      ({ name, startTime }) => name.endsWith(".js") && startTime < firstCardMs,
    );
    return { firstCardMs, scriptKb: scripts.reduce((sum, script) => sum + script.encodedBodySize, 0) / 1000 };
  });
  await page.waitForLoadState("networkidle");
  const clickMs = await page.evaluate(async (card) => {
    const start = performance.now();
    document.querySelector<HTMLElement>(card)!.click();
    return (await shown("textarea[aria-label=Title]")) - start;
  }, CARD);
  return { ...board, clickMs };
}

test("the board with an empty cache", async ({ muster, page, browser }) => {
  const description = "Totals in the cart differ from the invoice by one cent. ".repeat(5);
  for (let number = 0; number < ISSUES; number++) {
    await muster.issue(`Reconcile the totals of order ${number}`, {
      description,
      status: STATUSES[number % STATUSES.length],
    });
  }
  await muster.signIn(page);
  const storageState = await page.context().storageState();
  await page.close();

  const rounds: Awaited<ReturnType<typeof measure>>[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const fresh = await browser.newPage({ storageState });
    rounds.push(await measure(fresh, muster.url("/issues")));
    await fresh.close();
  }
  const median = (figure: keyof (typeof rounds)[0]) =>
    Math.round(rounds.map((round) => round[figure]).toSorted((a, b) => a - b)[ROUNDS >> 1]!);
  console.table({
    "Compressed JavaScript before the board shows, KB": { median: median("scriptKb"), target: 250 },
    "Navigation until the first card, ms": { median: median("firstCardMs"), target: 500 },
    "Click on a card until the issue, ms": { median: median("clickMs"), target: 150 },
  });
});
