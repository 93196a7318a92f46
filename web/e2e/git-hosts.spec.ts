import { GITEA_FLAGS, startGitea } from "./support/gitea";
import { card, expect, test } from "./support/test";

test.use({ setup: { flags: GITEA_FLAGS } });

test("a connected host's pull request shows on its issue and card, and goes stale with the host", async ({
  muster,
  page,
  context,
}) => {
  const gitea = await startGitea();
  muster.onStop(gitea.stop);
  const project = await muster.project("Shop", await gitea.repository("shop"));
  const issue = await muster.issue("Limit the cart", project);
  const pull = { head: "limit", title: "Ten items at most", body: `Fixes ${issue.identifier}` };
  await gitea.pullRequest("shop", pull, { build: "success" });

  await muster.signIn(page, "/settings/git");
  await page.getByRole("button", { name: "Connect a host" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Gitea" }).click();
  await dialog.getByLabel("Address").fill(`${gitea.url}/ `);
  await dialog.getByLabel("Token").fill("wrong");
  await dialog.getByRole("button", { name: "Connect" }).click();
  await expect(dialog.getByRole("alert")).toBeVisible();
  await dialog.getByLabel("Token").fill(gitea.token);
  await dialog.getByRole("button", { name: "Connect" }).click();
  await expect(dialog).toContainText("/api/webhooks/git/");
  const secret = await dialog.getByRole("code").last().innerText();
  await dialog.getByRole("button", { name: "Done" }).click();
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Set up a webhook" }).click();
  await dialog.getByRole("button", { name: "Make a new secret" }).click();
  await expect(dialog).toContainText("Copy it now");
  await expect(dialog).not.toContainText(secret);
  await dialog.getByRole("button", { name: "Done" }).click();
  await page.getByRole("button", { name: "Read it now" }).click();

  const other = await context.newPage();
  await other.goto(muster.url(`/projects/${project.project_id}#review`));
  const optIn = other.getByRole("switch", { name: "Send CI failures to the agent" });
  await optIn.click();
  const settings = () =>
    muster.api.GET("/api/projects/{id}/pull-request-settings", {
      params: { path: { id: project.project_id } },
    });
  await expect
    .poll(async () => (await settings()).data)
    .toMatchObject({ open: false, relay_ci_failures: true });
  await other.getByRole("link", { name: "Issues", exact: true }).click();
  await expect(card(other, "Todo", issue.title).getByRole("img", { name: "CI passed" })).toBeVisible();
  await card(other, "Todo", issue.title).click();
  const pulls = other.getByRole("region", { name: "Pull requests" });
  await expect(pulls).toContainText("Closes this issue");
  await expect(pulls).toContainText("CI passed");

  await gitea.stop();
  await page.getByRole("button", { name: "Read it now" }).click();
  await expect(page.getByText("Cannot be read")).toBeVisible();
  await expect(pulls).toContainText("Out of date");
  await expect(pulls).not.toContainText("CI passed");
});
