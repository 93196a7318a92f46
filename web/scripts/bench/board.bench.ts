import type { Page } from "@playwright/test";

import { test } from "../../e2e/support/test";
import { ROUNDS, median, openFully } from "./timing";

const ISSUES = 1250;
const STATUSES = ["backlog", "todo", "in_progress", "in_review", "done"];
const CARD = "section a[href*='/issues/']";

async function measure(page: Page, url: string) {
  await openFully(page, url, CARD);
  const board = await page.evaluate(async () => {
    const firstCardMs = await opened;
    const scripts = (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).filter(
      ({ name, startTime }) => name.endsWith(".js") && startTime < firstCardMs,
    );
    return { firstCardMs, scriptKb: scripts.reduce((sum, script) => sum + script.encodedBodySize, 0) / 1000 };
  });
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
  const middle = (figure: keyof (typeof rounds)[0]) => median(rounds.map((round) => round[figure]));
  console.table({
    "Compressed JavaScript before the board shows, KB": { median: middle("scriptKb"), target: 250 },
    "Navigation until the first card, ms": { median: middle("firstCardMs"), target: 575 },
    "Click on a card until the issue, ms": { median: middle("clickMs"), target: 152 },
  });
});
