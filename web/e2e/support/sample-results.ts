import { expect } from "@playwright/test";

import type { Issue } from "../../src/api/schema";
import { startGitea } from "./gitea";
import type { Muster, Person } from "./muster";
import type { View } from "./sample";
import { ORDER_FILES } from "./sample-code";

const DOLLAR = 1e10;
const byId = (id: string) => ({ params: { path: { id } } });

/** Work that comes with checks, flags and reviews. */
export async function seedReviews(muster: Muster, reviewer: Person) {
  const { api } = muster;
  const orders = await muster.project("Orders", muster.repository("orders", ORDER_FILES));
  const project = byId(orders.project_id);
  for (const [name, command] of [
    ["Tests", "sh scripts/test.sh"],
    ["No TODO left", "! grep -rn TODO src"],
  ]) {
    await api.POST("/api/projects/{id}/checks", { ...project, body: { name, command } });
  }
  const reviewers = [{ reviewer_type: "member" as const, reviewer_id: reviewer.id }];
  await api.PATCH("/api/projects/{id}/review-settings", { ...project, body: { reviewers } });
  const clerk = await muster.agent("Clerk", "orders", {
    description: "Owns the order service",
    allowed_paths: ["src/orders/**", "docs/**", "scripts/**"],
  });

  const finished = async (title: string, status: string) => {
    const issue = await muster.issue(title, { ...orders, ...clerk, priority: "medium" });
    await expect.poll(async () => (await muster.read(issue)).status).toBe(status);
    return issue;
  };
  const [exported, refunds, paged] = await Promise.all([
    finished("Export a customer’s orders for a spreadsheet", "in_review"),
    finished("Count refunds in the order history", "blocked"),
    finished("Double the page size of the order list", "in_review"),
  ]);
  const comments = [
    { path: "src/orders/csv.ts", line: 3, text: "表头混用了中英文。Worth a follow-up, but not a blocker." },
  ];
  await reviewer.api.POST("/api/issues/{id}/reviews", {
    ...byId(exported.id),
    body: { verdict: "approved", comments },
  });

  const pair = await muster.agent("Pair", "orders");
  await muster.comment(
    paged,
    `[@Pair](mention://agent/${pair.assignee_id}) please add the export for a spreadsheet.`,
  );
  const combined = async () =>
    (await api.GET("/api/issues/{id}/proof", byId(paged.id))).data!.combined?.checks;
  await expect.poll(combined).toBe("passed");

  const review = `/issues/${exported.identifier}/review`;
  return {
    result: { path: `/issues/${exported.identifier}`, shows: "Checks passed" },
    "failed-check": { path: `/issues/${refunds.identifier}`, click: /^No TODO left/, shows: "count refunds" },
    branches: { path: `/issues/${paged.identifier}`, shows: "All branches together" },
    review: { path: review, shows: "saves them all" },
    "review-split": { path: `${review}?file=src/orders/orders.ts`, press: "s", shows: "item.quantity" },
    approve: { path: review, press: "a", shows: "It merges nothing" },
    "review-combined": { path: `/issues/${paged.identifier}/review?branch=all`, shows: "saves them all" },
    repository: {
      path: `/projects/${orders.project_id}`,
      click: "Link repository",
      shows: "Git URL or path",
    },
    "project-review": { path: `/projects/${orders.project_id}#review`, shows: "Store patches" },
  } satisfies Record<string, View>;
}

/** A second computer, whose account is out of quota. */
export async function seedMachines(muster: Muster) {
  const { runtime } = await muster.join("build-box", "claude");
  const agent = await muster.agent("Night shift", "claude", { runtime_id: runtime.id });
  const issue = await muster.issue("Translate the catalogue before the quota resets", agent);
  const holds = async () => (await muster.api.GET("/api/runtimes")).data!.flatMap((one) => one.holds);
  await expect.poll(holds).toHaveLength(1);
  return {
    holds: { path: "/machines", shows: "Out of quota" },
    "held-run": { path: `/issues/${issue.identifier}`, click: "cut short", shows: "Retry now" },
  } satisfies Record<string, View>;
}

/** Budgets, over what the sample's runs have spent. */
export async function seedSpending(muster: Muster, agent_id: string) {
  const { api } = muster;
  const { total } = (await api.GET("/api/usage", { params: { query: { agent_id } } })).data!;
  for (const body of [
    { scope: "workspace", cost_usd_ticks: 200 * DOLLAR, tokens: 50e6 },
    { scope: "agent", agent_id, period: "week", cost_usd_ticks: Math.ceil(total.cost_usd_ticks / 0.85) },
    { scope: "run", cost_usd_ticks: 25 * DOLLAR, seconds: 7200 },
  ] as const) {
    await api.PUT("/api/budgets", { body });
  }
  return {
    usage: { path: "/usage", shows: "Why runs failed" },
    "usage-agents": { path: "/usage?by=agent&metric=tokens", shows: "Cache read" },
    "usage-runs": { path: "/usage/runs", shows: "cent short" },
    week: { path: "/usage/week", shows: "cent short" },
    budgets: { path: "/usage/budgets", shows: "Nearly spent" },
    budget: { path: "/usage/budgets", click: "Add a budget", shows: "Hours at work" },
    prices: { path: "/usage/prices", shows: "Output" },
    retention: { path: "/settings/transcripts", shows: "Days to keep" },
  } satisfies Record<string, View>;
}

/** A pull request on a Gitea that lasts as long as the server. */
export async function seedPullRequest(muster: Muster, issue: Issue) {
  const gitea = await startGitea();
  muster.onStop(gitea.stop);
  await muster.project("Search", await gitea.repository("search"));
  const pull = {
    head: "limits",
    title: "Limit the retries of a webhook",
    body: `Closes ${issue.identifier}`,
  };
  await gitea.pullRequest("search", pull, { build: "success", "unit tests": "failure", preview: "pending" });
  const body = {
    provider: "gitea",
    url: gitea.url,
    credentials: { type: "token", token: gitea.token },
  } as const;
  const host = (await muster.api.POST("/api/git-hosts", { body })).data!;
  await muster.api.POST("/api/git-hosts/{id}/sync", byId(host.id));
  return {
    "pull-request": { path: `/issues/${issue.identifier}`, shows: "unit tests" },
    "git-hosts": { path: "/settings/git", shows: "/search" },
    connect: { path: "/settings/git", click: "Connect a host", shows: "Open that page" },
  } satisfies Record<string, View>;
}
