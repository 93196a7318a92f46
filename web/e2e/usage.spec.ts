import { readFileSync } from "node:fs";

import { SAMPLE_SETUP } from "./support/sample";
import { choose, expect, test } from "./support/test";

test.use({ setup: SAMPLE_SETUP });

test("cost is reported, unknown or estimated, and adds up on the page and in the CSV", async ({
  muster,
  page,
}) => {
  const project = await muster.project("Shop", muster.repository("shop", { "src/main.ts": "" }));
  const [builder, scout] = [await muster.agent("Builder", "claude"), await muster.agent("Scout", "claude")];
  await muster.signIn(page, "/usage");
  await expect(page.getByText("No runs in this period")).toBeVisible();
  await muster.issue("Follow dark mode", { ...project, ...builder });
  const cost = page.getByRole("button", { name: /^Cost/ });
  await expect(cost).toContainText("Cost $1.18 As the CLIs reported it");
  const chart = page.getByRole("region", { name: "Cost by day" });
  await chart.locator(".recharts-bar-rectangle path").hover();
  await expect(chart.getByRole("status")).toContainText("Reported$1.18");

  await muster.issue("Work on a subscription", { ...project, ...scout });
  await expect(cost).toContainText("At least $1.18");
  await expect(page.getByRole("region", { name: "Agents" })).toContainText("ScoutCost unknown");
  await page.getByRole("link", { name: "Add their prices" }).click();
  await page.getByRole("button", { name: "stand-in" }).click();
  for (const [rate, dollars] of Object.entries({
    Input: "100",
    Output: "0",
    "Cache read": "0",
    "Cache write": "0",
  }))
    await page.getByRole("dialog").getByLabel(rate).fill(dollars);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: /stand-in/ })).toContainText("$100.00");

  await page.getByRole("link", { name: "Overview" }).click();
  await expect(cost).toContainText("~$2.00 $0.82 of it estimated");
  await page.getByRole("region", { name: "Agents" }).getByRole("link", { name: "Scout" }).click();
  await expect(cost).toContainText("~$0.82");
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Export CSV" }).click();
  await page.getByRole("menuitem", { name: "A row for each run" }).click();
  const csv = readFileSync(await (await download).path(), "utf8");
  expect([csv.includes("Scout"), csv.includes("Builder")]).toEqual([true, false]);
  await page.getByRole("navigation", { name: "Usage" }).getByRole("link", { name: "Runs" }).click();
  await expect(page.getByRole("row", { name: /subscription/ })).toContainText("~$0.82Estimated");
  await page.getByRole("link", { name: "Week" }).click();
  await expect(page.getByRole("region", { name: "Builder" })).toContainText("Follow dark mode");
  await page.getByRole("button", { name: "Previous week" }).click();
  await expect(page.getByText("No agent worked in this week")).toBeVisible();
});

test("a spent budget holds a run until it is raised", async ({ muster, page }) => {
  const project = await muster.project("Shop", muster.repository("shop", { "src/main.ts": "" }));
  const work = { ...project, ...(await muster.agent("Builder", "claude")) };
  const first = await muster.issue("First", work);
  await expect.poll(async () => (await muster.read(first)).status).toBe("in_review");
  await muster.signIn(page, "/usage/budgets");
  await page.getByRole("button", { name: "Add a budget" }).click();
  await choose(page, "For", "An agent");
  await choose(page, /^Agent/, "Builder");
  await page.getByRole("dialog").getByLabel("Tokens").fill("2,5");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("“2,5” is not an amount");
  await page.getByRole("dialog").getByLabel("Tokens").fill("100k");
  await page.getByRole("button", { name: "Save" }).click();
  const budget = page.getByRole("group", { name: "Builder" });
  await expect(budget).toContainText("Spent");
  await expect(budget).toContainText("118.5K of 100K");

  const second = await muster.issue("Second", work);
  const waits = async () => (await muster.api.GET("/api/tasks")).data!.map(({ wait }) => wait?.reason);
  await expect.poll(waits).toEqual(["over_budget"]);
  await budget.getByRole("button").click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await page.getByRole("dialog").getByLabel("Tokens").fill("1M");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(budget).toContainText("237.1K of 1M");
  await expect.poll(async () => (await muster.read(second)).status).toBe("in_review");

  await page.goto(muster.url("/settings/transcripts"));
  await page.getByLabel("Days to keep a transcript").fill("90");
  await expect(page.getByText("over 90 days old will be deleted")).toBeVisible();
  await page.getByRole("button", { name: "Save" }).click();
  const settings = async () => (await muster.api.GET("/api/workspaces")).data![0]!.settings;
  await expect.poll(settings).toMatchObject({ transcript_retention_days: 90 });
});
