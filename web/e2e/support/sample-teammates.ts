import { expect } from "@playwright/test";

import type { CreateAutopilot, Issue } from "../../src/api/schema";
import { textFile } from "./files";
import type { Muster } from "./muster";
import type { View } from "./sample";
import { asker, byId, limitChains, mention, rivals, speaker, squad } from "./teammates";

/** Shares an issue out, and finishes it when it is woken again. */
const leader = `#!/bin/sh
if [ -e "$HOME/delegated" ]; then exec muster squad finish "Both halves are done, and fit together." >&2; fi
touch "$HOME/delegated"
muster squad delegate --to Backend "Add GET /orders.csv, streamed" --to Frontend "Add an Export button" \\
  --reason "The route and the button do not depend on each other." >&2
`;

export const TEAMMATE_SCRIPTS = { asker, leader, speaker };

const PLAN = `1. Add a \`wishlists\` table, keyed by customer.
2. Serve \`GET /wishlist\` and \`PUT /wishlist/{product}\`.
3. Put a heart on each product card, behind the **wishlist** flag.`;

const ANSWER = `Prices are rounded in one place, \`total()\`:
\`\`\`ts
return Math.round(cents) / 100;
\`\`\`
The order in your file was placed before that was fixed, so its invoice is a cent higher than its cart.`;

/** Agents that ask, plan, delegate, chat and work by themselves. */
export async function seedTeammates(muster: Muster, shop: { project_id: string }, member_id: string) {
  const { api } = muster;
  const saying = (name: string, text: string, more = {}) =>
    muster.agent(name, "speaker", { custom_args: [text], visibility: "workspace", ...more });
  const until = (issue: Issue, holds: (now: Issue) => unknown) =>
    expect.poll(async () => holds(await muster.read(issue))).toBeTruthy();

  const backend = await saying("Backend", "The route streams 100,000 orders in 40 MB of memory.");
  const frontend = await saying("Frontend", "The button is beside the filters.", { visibility: "private" });
  const lead = await muster.agent("Lead", "leader", { visibility: "workspace" });
  const checkout = await squad(muster, "Checkout", lead.assignee_id, {
    description: "The cart, payment and the order pages",
    instructions:
      "- Routes and queries go to **Backend**, anything on a page to **Frontend**.\n- Ask the designer before a new page is added.",
  });
  for (const body of [
    { member_type: "agent", member_id: backend.assignee_id, role: "Routes and the database" },
    { member_type: "agent", member_id: frontend.assignee_id, role: "页面、样式与无障碍" },
    { member_type: "member", member_id },
  ] as const) {
    await api.POST("/api/squads/{id}/members", { ...byId(checkout.assignee_id), body });
  }
  await squad(muster, "搜索与推荐", backend.assignee_id, { description: "分词、排序和相关商品" });
  const shared = await muster.issue("Add CSV export to the orders page", { ...shop, ...checkout });

  const options = [
    "Which carriers should the label printer support first?",
    "--option",
    "DHL and UPS",
    "--option",
    "All five",
  ];
  const question = await muster.issue(
    "Print shipping labels",
    await muster.agent("Analyst", "asker", { custom_args: options }),
  );
  const plan = await muster.issue(
    "Let customers keep a wishlist",
    await saying("Planner", PLAN, { requires_plan_approval: true }),
  );
  await muster.issue("Email customers when a wished-for item is on sale", { blocked_by: [plan.id] });
  await limitChains(muster, 4);
  const loop = await muster.issue(
    "Settle the wording of the refund email",
    await rivals(muster, ["Writer", "Editor"], "please look again."),
  );
  for (const [name, prompt] of [
    ["Review for security", "Look for injection, missing access checks and leaked secrets."],
    ["写发布说明", "用两三句话向客户说明这项改动。"],
  ] as const) {
    await api.POST("/api/saved-actions", { body: { name, prompt, agent_id: backend.assignee_id } });
  }

  const guide = await saying("Guide", ANSWER, { description: "Knows its way around the storefront" });
  const chat = (await api.POST("/api/chats", { body: { agent_id: guide.assignee_id, ...shop } })).data!;
  const file = await muster.upload(textFile("order-1041.csv", "total\n19.98\n"));
  const message = { content: "Why is this order a cent short of its invoice?", attachment_ids: [file.id] };
  await api.POST("/api/chats/{id}/messages", { ...byId(chat.id), body: message });

  const watcher = await saying(
    "Watcher",
    "The disk of db-2 filled with old backups.\nIt has 40% free again.",
  );
  const autopilot = async (body: CreateAutopilot) => (await api.POST("/api/autopilots", { body })).data!.id;
  const alerts = await autopilot({
    ...watcher,
    title: "Investigate alerts from production",
    description:
      "Find the code that the alert points at, and its likeliest cause. **Change nothing** in production.",
    execution_mode: "run_only",
    triggers: [
      { kind: "webhook", event_filters: ["alert.firing"] },
      { cron_expression: "0 9 * * 1-5", timezone: "Europe/Berlin" },
    ],
  });
  await autopilot({
    ...backend,
    ...shop,
    title: "年初清理不再使用的功能开关",
    triggers: [{ cron_expression: "0 7 1 1 *", timezone: "Asia/Shanghai" }],
  });
  const { triggers } = (await api.GET("/api/autopilots/{id}", byId(alerts))).data!;
  const hook = muster.origin + triggers.find(({ kind }) => kind === "webhook")!.webhook_path;
  for (const action of ["resolved", "firing"])
    await fetch(hook, {
      method: "POST",
      headers: { "X-GitHub-Event": "alert" },
      body: JSON.stringify({ action }),
    });

  await until(shared, ({ status }) => status === "in_review");
  for (const issue of [question, plan, loop]) await until(issue, ({ notice }) => notice);
  await muster.comment(plan, `/note ${mention("Checkout", checkout)} will want to see this.`);
  const alert = async () => (await api.GET("/api/inbox")).data!.entries.find(({ link }) => link)?.id;
  await expect.poll(alert).toBeDefined();

  return {
    squads: { path: "/squads", shows: "分词" },
    squad: { path: `/squads/${checkout.assignee_id}`, shows: "CSV export" },
    "squad-issue": { path: `/issues/${shared.identifier}`, shows: "Both halves" },
    question: { path: `/issues/${question.identifier}`, shows: "All five" },
    plan: { path: `/issues/${plan.identifier}`, shows: "Approve the plan" },
    chain: { path: `/issues/${loop.identifier}`, click: "The runs that led here", shows: "Editor" },
    "inbox-alert": { path: `/inbox?entry=${await alert()}`, shows: "old backups" },
    "saved-actions": { path: "/settings/actions", shows: "写发布说明" },
    "chat-panel": { path: "/issues", press: "ControlOrMeta+j", shows: "Only you" },
    chat: { path: `/chats/${chat.id}`, shows: "rounded in one place" },
    autopilots: { path: "/autopilots", shows: "Daily summary" },
    "autopilot-new": { path: "/autopilots", click: "Dependency updates", shows: "Every Monday" },
    autopilot: { path: `/autopilots/${alerts}`, shows: "old backups" },
  } satisfies Record<string, View>;
}
