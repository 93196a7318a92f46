import { createHash } from "node:crypto";

import { SAMPLE_SETUP, runOf } from "./support/sample";
import { expect, test } from "./support/test";

test.use({ setup: SAMPLE_SETUP });

test("a transcript shows what was given, commands, diffs and cost, and can be searched", async ({
  muster,
  page,
}) => {
  const rules = "Money is counted in cents.\n";
  const files = { "AGENTS.md": rules, "src/price.ts": "  return Math.floor(cents) / 100;\n" };
  const shop = await muster.project("Shop", muster.repository("shop", files));
  const builder = await muster.agent("Builder", "claude", { instructions: "Keep changes small." });
  await muster.skill("money", "How prices are rounded", builder.assignee_id);
  const run = await runOf(muster, await muster.issue("A cent short", { ...shop, ...builder }));
  await muster.signIn(page, `/runs/${run.id}`);
  await expect(page.getByText("Cost").locator("+ dd")).toHaveText(/^\$0\.42\s*Reported$/);
  await expect(page.getByText("+  return Math.round(cents) / 100;")).toBeVisible();

  const steps = page.getByRole("main").locator("ol > li");
  await page.getByRole("button", { name: "What the agent was given" }).click();
  const given = steps.filter({ hasText: "What the agent was given" });
  await expect(given).toContainText(
    `AGENTS.md ${createHash("sha256").update(rules).digest("hex").slice(0, 8)}`,
  );
  await expect(given).toContainText(/money version 1.*Keep changes small.*A cent short/s);

  await page.getByLabel("Search the transcript").fill("expected 19.99");
  await expect(steps).toHaveText([/npm test.*Failed.*expected 19.99/s]);
  await expect(page).toHaveURL(/q=expected/);
  await steps.getByTitle("Link to this step").click();
  await expect(page).toHaveURL(/step=\d+/);
  await expect(page.getByLabel("Search the transcript")).toBeEmpty();
  await page.reload();
  await expect(page.getByText("expected 19.99")).toBeVisible();
});

test(
  "of 50,000 events few are on the page, and any can be reached",
  { tag: "@heavy" },
  async ({ muster, page }) => {
    test.setTimeout(1_200_000);
    const issue = await muster.issue("Check every part", await muster.agent("Builder", "claude"));
    await expect.poll(async () => (await muster.read(issue)).status, { timeout: 900_000 }).toBe("in_review");
    await muster.signIn(page, `/runs/${(await runOf(muster, issue)).id}`);
    const steps = page.getByRole("main").locator("ol > li");

    await page.getByTitle("Show only the steps that failed").click({ timeout: 120_000 });
    await expect(steps).toHaveText([/part-20000.*checksum mismatch/s]);
    await steps.getByTitle("Link to this step").click();
    await expect(page.getByText("check part-20001")).toBeInViewport();
    expect(await steps.count()).toBeLessThan(100);
    await page.getByLabel("Search the transcript").fill("checked every");
    await expect(steps).toHaveText([/Checked every part/]);
  },
);
