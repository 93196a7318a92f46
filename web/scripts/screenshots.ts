import { LOOKS, SAMPLE_SETUP, isSignedOut, seed, show } from "../e2e/support/sample";
import { test } from "../e2e/support/test";

/** `ONLY='^issue-.*dark'` takes just the pictures whose names match. */
const ONLY = new RegExp(process.env.ONLY ?? "");

test.use({ setup: SAMPLE_SETUP, deviceScaleFactor: 1.5 });

test("the README's pictures", async ({ muster, page }) => {
  const views = await seed(muster, page);
  await muster.signIn(page);
  for (const [name, width, height] of [
    ["board", 1680, 860],
    ["issue", 1400, 1040],
  ] as const) {
    await show(page, muster, views[name], { ...LOOKS["wide-light"], width, height });
    await page.screenshot({ path: `../docs/images/${name}.png` });
  }
});

test("every page, in test-results/pages", async ({ muster, page: member, otherBrowser }) => {
  test.setTimeout(1_800_000);
  await muster.signIn(member);
  await show(member, muster, { path: "/issues", shows: "No issues yet" }, LOOKS["wide-light"]);
  await member.screenshot({ path: "test-results/pages/first-run-wide-light.png", scale: "css" });

  const [views, guest] = [await seed(muster, member), await otherBrowser()];
  for (const [lookName, look] of Object.entries(LOOKS)) {
    for (const [viewName, view] of Object.entries(views)) {
      const [name, page] = [`${viewName}-${lookName}`, isSignedOut(view) ? guest : member];
      if (!ONLY.test(name)) continue;
      await show(page, muster, view, look);
      await page.screenshot({ path: `test-results/pages/${name}.png`, scale: "css" });
    }
  }
});
