import AxeBuilder from "@axe-core/playwright";

import { LOOKS, SAMPLE_SETUP, isSignedOut, seed, show } from "./support/sample";
import { expect, test } from "./support/test";

test.use({ setup: SAMPLE_SETUP });

test("no page has a serious accessibility fault or scrolls sideways", async ({
  muster,
  page: member,
  otherBrowser,
}) => {
  test.setTimeout(900_000);
  const views = await seed(muster, member);
  const guest = await otherBrowser();
  await muster.signIn(member);
  for (const look of [LOOKS["wide-light"], LOOKS["narrow-dark"]]) {
    for (const [name, view] of Object.entries(views)) {
      const page = isSignedOut(view) ? guest : member;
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
