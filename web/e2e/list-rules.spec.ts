import fc from "fast-check";

import type { CreateIssue, PropertyType } from "../src/api/schema";
import { type Filter, matcher, resolve } from "../src/features/issues/filter";
import { type Order, SORTS, comparator } from "../src/features/issues/order";
import { CATEGORIES, PRIORITIES } from "../src/features/issues/vocabulary";
import { expect, test } from "./support/test";

const SEED = 7;
const TEXTS = ["apple", "Apple pie", "Éclair", "结账", "（全角）", "😀 smile", "100% a_b", "zebra"];
const DAYS = ["2020-01-01", "2020-01-02", "2999-12-31"];
const RANGES = ["2020-01-01", "2020-01-02..", "..2020-01-02", "..today-1", "today..today+7", "today-7.."];

const one = <T>(values: readonly T[]) => fc.constantFrom(...values);
const some = <T>(values: readonly T[]) => fc.subarray([...values], { minLength: 1 });
const list = (values: readonly string[]) => some(values).map((chosen) => chosen.join());
const any = <T>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) => fc.record(fields, { requiredKeys: [] });

/** Events patch lists by the browser's copy of these rules, so a difference would show as a wrong list. */
test("the browser filters and sorts issues as the server does", async ({ muster }) => {
  const { api } = muster;
  const me = (await api.GET("/api/me")).data!;
  const teammate = await muster.member("another Person");
  const people = [me.id, teammate.id];
  const names = new Map([
    [me.id, me.name],
    [teammate.id, "another Person"],
  ]);
  for (const title of ["shop", "Web"])
    names.set((await api.POST("/api/projects", { body: { title } })).data!.id, title);
  const projects = [...names.keys()].slice(people.length);
  for (const name of ["ui", "Bug", "文档"]) await api.POST("/api/labels", { body: { name } });
  await api.POST("/api/issue-statuses", { body: { name: "QA", category: "in_review" } });
  const { labels } = (await api.GET("/api/labels")).data!;
  const { statuses } = (await api.GET("/api/issue-statuses")).data!;
  const [labelIds, keys] = [labels.map(({ id }) => id), statuses.map(({ key }) => key)];

  const scalars: Partial<Record<PropertyType, unknown[]>> = {
    text: TEXTS,
    number: [-1.5, 0, 2, 10],
    date: DAYS,
    checkbox: [true, false],
    multi_actor: people.map((id) => `member:${id}`),
  };
  for (const type of [
    "text",
    "number",
    "date",
    "checkbox",
    "multi_actor",
    "select",
    "multi_select",
  ] as const) {
    const config = type.endsWith("select")
      ? { options: [{ name: "z" }, { name: "a" }, { name: "m" }] }
      : undefined;
    await api.POST("/api/properties", { body: { name: type, type, config } });
  }
  const { properties } = (await api.GET("/api/properties")).data!;
  const valuesOf = ({ type, config }: (typeof properties)[0]) =>
    scalars[type] ?? config.options.map(({ id }) => id);

  const parent = await muster.issue("Parent");
  const held = properties.map((it) => [it.id, (it.type.startsWith("multi") ? some : one)(valuesOf(it))]);
  const drafts = any({
    status: one(keys),
    priority: one(PRIORITIES),
    assignee_id: one(people),
    project_id: one(projects),
    parent_issue_id: one([parent.id]),
    stage: one([1, 2]),
    label_ids: some(labelIds),
    due_date: one(DAYS),
    properties: any(Object.fromEntries(held)),
    metadata: any({ team: one(["a", "A", "b"]) }),
  });
  for (const [index, draft] of fc.sample(drafts, { seed: SEED, numRuns: 80, unbiased: true }).entries()) {
    const body = {
      ...draft,
      title: TEXTS[index % TEXTS.length]!,
      assignee_type: draft.assignee_id && "member",
      stage: draft.parent_issue_id ? draft.stage : undefined,
      allow_duplicate: true,
    } as CreateIssue;
    await (index % 3 === 0 ? teammate.api : api).POST("/api/issues", { body });
  }
  const all = (await api.GET("/api/issues")).data!.issues;

  const wanted = properties.map((property) => {
    const values = valuesOf(property);
    const ranges = /number|date/.test(property.type) ? [any({ from: one(values), to: one(values) })] : [];
    return fc
      .oneof(some([...values, null]), ...ranges)
      .map((value) => JSON.stringify({ [property.id]: value }));
  });
  const criteria: Record<keyof Filter, fc.Arbitrary<string>> = {
    id: list(all.slice(0, 5).map(({ id }) => id)),
    status: list(keys),
    status_category: list(CATEGORIES),
    priority: list(PRIORITIES),
    assignee_id: list([...people, "me", "none"]),
    assignee_type: one(["member", "agent"]),
    creator_id: list([...people, "me"]),
    project_id: list([...projects, "none"]),
    parent_issue_id: list([parent.id, "none"]),
    stage: list(["1", "2", "none"]),
    model: one(["none", "large"]),
    needs_person: one(["true", "false"]),
    label_id: list([...labelIds, "none"]),
    title: one(["APPLE", "éc", "结", "%", "_", " pie "]),
    start_date: one([...RANGES, "none"]),
    due_date: one([...RANGES, "none"]),
    created_at: one(RANGES),
    updated_at: one(RANGES),
    properties: fc.oneof(...wanted),
    metadata: one(['{"team":"a"}', '{"team":["A",null]}']),
  };
  const keyed: Partial<Record<string, string[]>> = {
    property: properties.map(({ id }) => id),
    metadata: ["team"],
  };
  const orders = SORTS.flatMap((sort) =>
    (keyed[sort] ?? [undefined]).flatMap((sort_key) =>
      (["asc", "desc"] as const).map((direction): Order => ({ sort, sort_key, direction })),
    ),
  );
  const filters = Object.entries(criteria).flatMap(([key, values]) =>
    fc
      .sample(values, { seed: SEED, numRuns: key === "properties" ? 60 : 8 })
      .map((value) => resolve({ [key]: value }, me.id)),
  );

  for (const listing of [...orders, ...filters] as (Filter & Order)[]) {
    const served = (await api.GET("/api/issues", { params: { query: listing as object } })).data!.issues;
    const ours = all
      .filter(matcher(listing))
      .toSorted(comparator(listing, { statuses, labels, properties, names }));
    expect
      .soft(ours.map(({ number }) => number).join(), JSON.stringify(listing))
      .toBe(served.map(({ number }) => number).join());
  }
});
