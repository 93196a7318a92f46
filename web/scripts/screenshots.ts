import { LOOKS, SAMPLE_SETUP, seed, show } from "../e2e/support/sample";
import { test } from "../e2e/support/test";

test.use({ setup: SAMPLE_SETUP, deviceScaleFactor: 1.5 });

test("the README's pictures, and every page in test-results/pages", async ({ muster, page }) => {
  await muster.signIn(page);
  await show(page, muster, { path: "/issues", shows: "No issues yet" }, LOOKS["wide-light"]);
  await page.screenshot({ path: "test-results/pages/first-run-wide-light.png", scale: "css" });

  const views = await seed(muster);
  for (const [name, width, height] of [
    ["board", 1680, 860],
    ["issue", 1400, 1040],
  ] as const) {
    await show(page, muster, views[name], { ...LOOKS["wide-light"], width, height });
    await page.screenshot({ path: `../docs/images/${name}.png` });
  }
  for (const [lookName, look] of Object.entries(LOOKS)) {
    for (const [name, view] of Object.entries(views)) {
      await show(page, muster, view, look);
      await page.screenshot({ path: `test-results/pages/${name}-${lookName}.png`, scale: "css" });
    }
  }
});
