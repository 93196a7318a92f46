import type { Page } from "@playwright/test";

import { expect, test } from "../../e2e/support/test";
import { LABELS, SIZES, fillInbox, importHistory, rareWord } from "./history";
import { ROUNDS, median, open, openFully } from "./timing";

const ISSUE = "main a[href*='/issues/']";
/** A list's first page. */
const PICKED = 100;
const PRIORITIES = ["Urgent", "High", "Medium", "Low"];

const count = (number: number) => number.toLocaleString("en-US");

const heading = (name: string | RegExp) => (page: Page) =>
  expect(page.getByRole("heading", { name }).first()).toBeVisible();
const findsLast = (kind: string, total: number) => async (page: Page) => {
  await page.getByRole("searchbox").fill(`${kind}-${total - 1}`);
  await expect(page.getByRole("main").getByRole("link")).toHaveText([new RegExp(`${kind}-${total - 1}`)]);
};

/** From the last key of `act` until `selector` shows. */
async function until(page: Page, selector: string, act: () => Promise<void>) {
  const waiting = await page.evaluateHandle((selector) => ({ at: shown(selector) }), selector);
  await act();
  return waiting.evaluate(async ({ at }) => (await at) - lastInput);
}

const openSearch = (page: Page) =>
  until(page, "[role=dialog] [role=option]", () => page.keyboard.press("ControlOrMeta+k"));

test("the pages of a workspace with a history", async ({ muster, page: signedIn, otherBrowser }) => {
  await importHistory(muster);
  await fillInbox(muster);
  // A search first indexes what the import left outstanding.
  await muster.api.GET("/api/issues/search", { params: { query: { q: rareWord(0) } } });
  const label = (await muster.api.GET("/api/labels")).data!.labels[0]!;
  await muster.signIn(signedIn);
  const storageState = await signedIn.context().storageState();
  await signedIn.close();

  const table: Record<string, object> = {};
  /** Each round has a new tab, in one browser that keeps the app's files. */
  async function row(name: string, measure: (page: Page, round: number) => Promise<number>) {
    const [context, times] = [(await otherBrowser({ storageState })).context(), [] as number[]];
    for (let round = 0; round < ROUNDS; round++) {
      const page = await context.newPage();
      times.push(await measure(page, round));
      await page.close();
    }
    await context.close();
    table[name] = { "Median, ms": median(times), "First, ms": Math.round(times[0]!) };
  }
  const opening = (name: string, path: string, selector: string, check: (page: Page) => Promise<void>) =>
    row(`Open ${name}`, async (page) => {
      const took = await open(page, muster.url(path), selector);
      await check(page);
      return took;
    });

  await opening(
    `the board of ${count(SIZES.issues)} issues`,
    "/issues",
    ISSUE,
    heading(`Todo ${count(SIZES.issues / 5)}`),
  );
  await opening(
    `the board with a column for each of ${SIZES.agents} agents`,
    "/issues?group=assignee",
    ISSUE,
    heading(/agent-0 \d/),
  );
  await opening(
    "a list filtered by label",
    `/issues?layout=list&label_id=${label.id}`,
    ISSUE,
    heading(`Backlog ${count(SIZES.issues / 5 / LABELS)}`),
  );
  await opening(`an inbox of ${count(SIZES.notices)}`, "/inbox", "main [role=listitem]", async (page) => {
    expect((await muster.api.GET("/api/inbox/count")).data!.unread).toBe(SIZES.notices);
    await expect(page.getByRole("listitem").first()).toContainText("Sample Teammate");
  });
  await opening(`the usage of ${count(SIZES.runs)} runs`, "/usage", ".recharts-bar-rectangle", (page) =>
    expect(page.getByText(`$${count(SIZES.runs / 100)}.00`).first()).toBeVisible(),
  );
  const [agent, skill] = ["main a[href*='/agents/']", "main a[href*='/skills/']"];
  await opening(`${SIZES.agents} agents`, "/agents", agent, findsLast("agent", SIZES.agents));
  await opening(`${SIZES.skills} skills`, "/skills", skill, findsLast("skill", SIZES.skills));

  await row("Open search", async (page) => {
    await openFully(page, muster.url("/issues"), ISSUE);
    return openSearch(page);
  });
  await row("Search a word, until its results show", async (page, round) => {
    await openFully(page, muster.url("/issues"), ISSUE);
    await openSearch(page);
    await expect(page.locator("[role=dialog] input:focus")).toBeVisible();
    const took = await until(page, "[role=option] mark", () => page.keyboard.insertText(rareWord(round)));
    await expect(page.getByRole("option", { name: rareWord(round) })).toHaveCount(
      Math.min(20, SIZES.issues / 100),
    );
    return took;
  });
  await row(`Change ${PICKED} issues at once, until saved`, async (page, round) => {
    const priority = PRIORITIES[round % PRIORITIES.length]!;
    await openFully(page, muster.url("/issues?layout=list&status=todo"), ISSUE);
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.press("p");
    await page.getByRole("dialog").getByRole("combobox").fill(priority);
    // A change is saved once its events have been read.
    const saved = await page.evaluateHandle(() => ({
      at: frameAfter(() =>
        performance.getEntriesByType("resource").some(({ name }) => name.includes("/api/events?after")),
      ),
    }));
    await page.keyboard.press("Enter");
    const took = await saved.evaluate(async ({ at }) => (await at) - lastInput);
    const query = { priority: priority.toLowerCase() };
    expect((await muster.api.GET("/api/issues", { params: { query } })).data!.total).toBe(PICKED);
    return took;
  });
  console.table(table);
});
