import type { Page } from "@playwright/test";

import type { Issue } from "../../src/api/schema";
import { picture, textFile } from "./files";
import type { Muster } from "./muster";

const byId = (id: string) => ({ params: { path: { id } } });

/** The sample's other members, and the words that they sort issues with. */
export async function seedTeam(muster: Muster) {
  const { api } = muster;
  const reviewer = await muster.member("Sample Reviewer", "admin");
  const designer = await muster.member("Sample Designer");
  await (await muster.member("Third Member")).api.PATCH("/api/me", { body: { name: "示例成员" } });
  const invitation = await api.POST("/api/workspaces/{id}/members", {
    ...byId(muster.workspaceId),
    body: { email: "invited@example.com", role: "member" },
  });

  const label = async (name: string, color: string, description?: string) =>
    (await api.POST("/api/labels", { body: { name, color, description } })).data!.id;
  const labels = {
    bug: await label("Bug", "#d1242f", "Something does not work as it should"),
    checkout: await label("Checkout", "#8250df"),
    feature: await label("Feature", "#0969da", "Something new for customers"),
    security: await label("Security", "#bc4c00"),
    chinese: await label("国际化", "#1a7f37", "翻译、分词与本地格式"),
  };
  const points = (await api.POST("/api/properties", { body: { name: "Points", type: "number" } })).data!;
  const options = [
    { name: "2.4", color: "#1a7f37" },
    { name: "2.5", color: "#0969da" },
  ];
  const release = (
    await api.POST("/api/properties", { body: { name: "Release", type: "select", config: { options } } })
  ).data!;
  const properties = { [points.id]: 3, [release.id]: release.config.options[0]!.id };
  return { reviewer, designer, labels, properties, invitation: invitation.data!.url };
}

const RECEIPT = `<table style="font: 14px sans-serif; width: 340px; padding: 16px; background: #fafafa; border-spacing: 0 8px">
  <tr><th align="left">Starter bundle<td align="right">$48.00
  <tr><td>Mug, returned<td align="right">−$14.00
  <tr><td>Bundle discount lost<td align="right" style="color: #b00">+$6.00
  <tr><th align="left">Refund<th align="right">$8.00
</table>`;

/** An issue that people have worked out together: stages, files, threads and reactions. */
export async function seedDiscussion(
  muster: Muster,
  page: Page,
  team: Awaited<ReturnType<typeof seedTeam>>,
  issue: Issue,
  related: Issue,
) {
  const { reviewer, designer, labels, properties } = team;
  const me = (await muster.api.GET("/api/me")).data!;
  await muster.update(issue, {
    description: `When one item of a bundle comes back, we refund its list price and keep no discount. ${related.identifier} has to land first.\n\n## To decide\n\n- [x] Does a partial return end the discount?\n- [ ] How long do customers have?\n\n| Case | Refund |\n|---|---|\n| Whole bundle | What was paid |\n| One item | Its share, by \`list_price\` |`,
    label_ids: [labels.checkout, labels.feature],
    priority: "high",
    due_date: new Date(Date.now() + 9 * 86_400_000).toISOString().slice(0, 10),
    metadata: { ticket: "SUP-2291", affected_orders: 184 },
    properties,
  });
  await muster.upload(textFile("refunds-december.csv", "order,refund\n1041,8.00\n1077,12.50\n"), issue);
  for (const [title, stage, status, { id }] of [
    ["Collect last quarter’s partial returns", 1, "done", reviewer],
    ["设计退款明细页面，并说明折扣如何分摊到每件商品", 2, "in_progress", designer],
    ["Update the help centre", 2, "todo", me],
  ] as const) {
    await muster.issue(title, {
      parent_issue_id: issue.id,
      stage,
      status,
      assignee_type: "member",
      assignee_id: id,
    });
  }

  const settled = await muster.comment(issue, "Does this cover **gift cards** too?", undefined, designer);
  await muster.comment(issue, "No, those are never part of a bundle.", settled.id, reviewer);
  await designer.api.POST("/api/comments/{id}/resolve", byId(settled.id));

  const { markdown_url } = await muster.upload(await picture(page, "refund.png", RECEIPT));
  const proposal = await muster.comment(
    issue,
    `This is what a customer sees today:\n\n![The refund](${markdown_url})`,
  );
  const share = "```ts\nconst refund = paid * (item.list_price / bundle.list_price);\n```";
  await muster.comment(
    issue,
    `[@${me.name}](mention://member/${me.id}) I would share the discount out instead:\n\n${share}`,
    proposal.id,
    reviewer,
  );
  await muster.comment(issue, "同意。按比例分摊更容易向客户解释。", proposal.id, designer);
  for (const [{ api }, emoji] of [
    [reviewer, "👀"],
    [designer, "👍"],
    [muster, "👍"],
  ] as const) {
    await api.POST("/api/comments/{id}/reactions", { ...byId(proposal.id), body: { emoji } });
  }
  return proposal;
}
