import AxeBuilder from "@axe-core/playwright";

import { LOOKS, SAMPLE_SETUP, seed, show } from "./support/sample";
import { expect, test } from "./support/test";

test.use({ setup: SAMPLE_SETUP });

test("a transcript shows commands, failures, diffs and cost, and can be searched", async ({
  muster,
  page,
}) => {
  const views = await seed(muster);
  await muster.signIn(page, views.transcript.path);
  await expect(page.getByText("Failed commands").locator("+ dd")).toHaveText("1");
  await expect(page.getByText("Cost").locator("+ dd")).toHaveText("$0.42");
  await expect(page.getByText("+  return Math.round(cents) / 100;")).toBeVisible();

  await page.getByLabel("Search the transcript").fill("expected 19.99");
  const steps = page.getByRole("main").locator("ol > li");
  await expect(steps).toHaveText([/npm test.*Failed.*expected 19.99/s]);
  await steps.getByTitle("Link to this step").click();
  await expect(page).toHaveURL(/step=\d+/);
  await page.reload();
  await expect(page.getByText("expected 19.99")).toBeVisible();
});

test("no page has a serious accessibility fault or scrolls sideways", async ({ muster, page }) => {
  test.setTimeout(400_000);
  const views = await seed(muster);
  await muster.signIn(page);
  for (const look of [LOOKS["wide-light"], LOOKS["narrow-dark"]]) {
    for (const [name, view] of Object.entries(views)) {
      await show(page, muster, view, look);
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect
        .soft(
          serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
          name,
        )
        .toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(look.width);
    }
  }
});
