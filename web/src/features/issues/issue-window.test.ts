import fc from "fast-check";
import { expect, test } from "vitest";

import { applyEvents } from "@/api/cache";
import type { Event, Issue, IssueList } from "@/api/schema";

import { PAGE_SIZE, extendWindow, openWindow, patchWindow } from "./issue-window";

const isTodo = (issue: Issue) => issue.status === "todo";
const byPosition = (a: Issue, b: Issue) => a.position - b.position || a.number - b.number;
const rules = { matches: isTodo, compare: byPosition };

class Server {
  issues = new Map<string, Issue>();
  undelivered: string[] = [];

  set(number: number, status: string, position: number) {
    const id = String(number);
    this.issues.set(id, {
      id,
      number,
      status,
      position,
      revision: (this.issues.get(id)?.revision ?? 0) + 1,
    } as Issue);
    this.undelivered.push(id);
  }

  all = () => [...this.issues.values()].filter(isTodo).toSorted(byPosition);
  list = (offset: number): IssueList => ({
    issues: this.all().slice(offset, offset + PAGE_SIZE),
    total: this.all().length,
    seq: 0,
  });

  /** An event carries its subject as it is when the event is sent. */
  deliver = () =>
    this.undelivered
      .splice(0)
      .map((id) => ({ subject_type: "issue", subject_id: id, issue: this.issues.get(id) }) as Event);
}

const changes = fc.array(
  fc.tuple(fc.nat(349), fc.constantFrom("todo", "done", "done"), fc.integer({ min: -20, max: 350 })),
  {
    maxLength: 120,
    size: "max",
  },
);
const round = fc.record({ before: changes, during: changes, early: fc.boolean() });

test("a window is the start of the server's list, however changes race its pages", async () => {
  const property = fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 4 }), async (rounds) => {
    const server = new Server();
    for (let number = 0; number < 320; number++) server.set(number, "todo", number);
    server.deliver();
    let window = openWindow(server.list(0));
    function deliver() {
      const events = server.deliver();
      applyEvents(events);
      window = events.reduce((held, event) => patchWindow(held, event, rules), window);
    }

    for (const { before, during, early } of rounds) {
      for (const change of before) server.set(...change);
      const racing = [...during];
      async function loadPage(offset: number) {
        const page = server.list(offset);
        for (const change of racing.splice(0)) server.set(...change);
        if (early) deliver();
        return page;
      }
      window = await extendWindow(() => window, loadPage, rules);
      deliver();
      expect(window.issues).toEqual(
        window.complete ? server.all() : server.all().slice(0, window.issues.length),
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("an older revision does not replace a newer one", () => {
  const held = { id: "1", number: 1, status: "todo", position: 0, revision: 5 } as Issue;
  const event = {
    subject_type: "issue",
    subject_id: "1",
    issue: { ...held, status: "done", revision: 4 },
  } as Event;
  expect(patchWindow({ issues: [held], complete: true }, event, rules).issues).toEqual([held]);
});
