import type { Page } from "@playwright/test";

import { speaker } from "./support/teammates";
import { choose, expect, test } from "./support/test";

test.use({ setup: { scripts: { speaker } }, timezoneId: "Europe/Berlin" });

const firings = (page: Page) => page.getByRole("region", { name: "History" }).getByRole("article");

async function start(page: Page, template: string) {
  await page.getByRole("button", { name: template }).click();
  await choose(page, "Carried out by", "Scout");
}

test.beforeEach(async ({ muster, page }) => {
  await muster.agent("Scout", "speaker", { custom_args: ["All quiet."] });
  await muster.signIn(page, "/autopilots");
});

test("a schedule is set from plain controls, and a result reaches the history and the inbox", async ({
  page,
}) => {
  await start(page, "Daily summary");
  const dialog = page.getByRole("dialog");
  await choose(page, "Repeats", /^Every week$/);
  await dialog.getByRole("button", { name: "Thu" }).click();
  await dialog.getByLabel("Time of day").fill("07:30");
  const sentence = "Every Monday and Thursday at 07:30 (Europe/Berlin)";
  await expect(dialog.getByRole("status")).toContainText(sentence);
  await expect(dialog.getByRole("listitem")).toHaveText(Array(3).fill(/^(Mon|Thu).*07:30$/));
  await choose(page, "Repeats", "Custom");
  await dialog.getByLabel("Cron expression").fill("61 * * * *");
  await expect(dialog.getByRole("alert")).toBeVisible();
  await choose(page, "Repeats", /^Every week$/);
  await dialog.getByRole("button", { name: "Create autopilot" }).click();
  await expect(page.getByRole("region", { name: "Triggers" })).toContainText(sentence);

  await page.getByRole("button", { name: "Actions for this trigger" }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await choose(page, "Repeats", "Every month");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("region", { name: "Triggers" })).toContainText("day 1 of every month at 07:30");
  await page.getByRole("button", { name: "Edit" }).click();
  await dialog.getByLabel("Runbook").fill("Be brief.");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("region", { name: "Runbook" })).toContainText("Be brief.");

  await page.getByRole("button", { name: "Run now" }).click();
  await expect(firings(page)).toHaveText([/Completed.*By hand.*All quiet./]);
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Pause" }).click();
  await expect(page.getByText("It is paused")).toBeVisible();

  await page.getByRole("link", { name: /^Inbox/ }).click();
  await page.getByRole("link", { name: /Daily summary/ }).click();
  await page.getByRole("button", { name: "Open", exact: true }).click();
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByText("It is paused")).toBeHidden();
});

test("a webhook's deliveries are filtered, logged and replayed, and its address can be changed", async ({
  page,
}) => {
  await start(page, "Investigate an alert");
  await page.getByLabel("Only these events").fill("push");
  await page.getByRole("button", { name: "Create autopilot" }).click();
  await page.getByRole("button", { name: "Show its secret address" }).click();
  const address = page.getByRole("group", { name: "Webhook" }).getByRole("code");
  const url = await address.innerText();
  const deliver = async (event: string) =>
    (await fetch(url, { method: "POST", headers: { "X-GitHub-Event": event }, body: '{"disk":"full"}' }))
      .status;

  await deliver("ping");
  await deliver("push");
  const deliveries = page.getByRole("region", { name: "Deliveries" }).getByRole("article");
  await expect(deliveries).toHaveText([/Accepted.*push/, /Ignored.*ping/]);
  await expect(firings(page)).toHaveText([/Completed.*Webhook/]);
  await deliveries.first().getByRole("button").click();
  await expect(page.getByLabel("Payload")).toHaveValue('{"disk":"full"}');
  await page.getByRole("button", { name: "Replay", exact: true }).click();
  await expect(firings(page)).toHaveCount(2);

  await page.getByRole("button", { name: "Actions for this trigger" }).click();
  await page.getByRole("menuitem", { name: "Change the address" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Change the address" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(address).not.toHaveText(url);
  expect(await deliver("push")).toBe(404);
});

test("an event hands an issue to the autopilot's agent", async ({ muster, page }) => {
  await start(page, "Test what is ready");
  await choose(page, /^Status/, "Blocked");
  await page.getByRole("button", { name: "Create autopilot" }).click();
  await expect(page.getByText("When an issue enters Blocked")).toBeVisible();
  const issue = await muster.issue("Plan");
  await muster.update(issue, { status: "blocked" });
  await expect(firings(page)).toHaveText([new RegExp(`Completed.*Event.*${issue.identifier}`)]);
  await choose(page, "Run now", "Plan");
  await expect(firings(page)).toHaveText([/By hand/, /Event/]);
});
