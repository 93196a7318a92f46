import { speaker } from "./support/teammates";
import { choose, editor, expect, test } from "./support/test";

test.use({ setup: { scripts: { speaker } } });

test("a squad is made, staffed, mentioned, assigned and archived", async ({ muster, page }) => {
  await muster.member("Sample Teammate");
  await muster.agent("Lead", "speaker", { visibility: "workspace", custom_args: ["Nothing to share out."] });
  await muster.agent("Builder", "speaker", { visibility: "private" });
  const issue = await muster.issue("Export orders");
  await muster.signIn(page, "/squads");
  await page.getByRole("button", { name: "New squad" }).first().click();
  await page.getByLabel("Name").fill("Checkout");
  await choose(page, "Leader", "Lead");
  await page.getByLabel("Routing instructions").fill("Builder does the API.");
  await page.getByRole("button", { name: "Create squad" }).click();

  await choose(page, "Add a member", "Builder");
  const builder = page.getByRole("group", { name: "Builder" });
  await expect(builder).toContainText("Sample Teammate");
  await builder.getByRole("button", { name: "Add a role" }).click();
  await page.getByLabel("What this member does").fill("API");
  await page.keyboard.press("Enter");
  await expect(builder.getByRole("button", { name: "Role: API" })).toBeVisible();

  await page.getByRole("navigation").getByRole("link", { name: "Issues", exact: true }).click();
  await page.getByRole("link", { name: issue.title }).click();
  await editor(page, "Comment").click();
  await page.keyboard.type("@Check");
  await page.getByRole("option", { name: "Checkout" }).click();
  await expect(page.getByRole("status", { name: "Who this wakes" })).toContainText("Checkout");
  await choose(page, /^Assignee/, /Checkout.*Led by Lead/);
  await page.getByRole("button", { name: "Assign", exact: true }).click();
  await expect(page.getByText("assigned it to Checkout")).toBeVisible();
  await expect(page.getByRole("article", { name: "Run by Lead" })).toContainText("Completed");

  await page.getByRole("link", { name: "Squads" }).click();
  await page.getByRole("link", { name: "Checkout" }).click();
  await expect(page.getByRole("region", { name: "Issues" })).toContainText(issue.title);
  await expect(builder).toContainText("API");
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Archive" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Archive" }).click();
  await expect(page.getByText("Archived")).toBeVisible();
  expect((await muster.read(issue)).assignee_type).toBe("agent");
});
