import { QueryObserver } from "@tanstack/react-query";
import { afterEach, expect, test, vi } from "vitest";

import { applyEvents, liveQuery, put, queryClient } from "./cache";
import { hurryRereads } from "./rereads";
import type { Event, Project } from "./schema";

afterEach(() => {
  queryClient.clear();
  vi.useRealTimers();
});

const project = (id: string, title: string) => ({ id, title }) as Project;
const about = (id: string, title?: string) =>
  ({ subject_type: "project", subject_id: id, project: title && project(id, title) }) as Event;
const machineEvent = { subject_type: "machine" } as Event;

const projects = (load: () => Promise<Project[]>) =>
  liveQuery({
    key: ["projects"],
    load,
    patch: (held, event) =>
      event.subject_type === "project" ? put(held, event.subject_id, event.project) : held,
    staleAfter: (event) => event.subject_type === "machine",
  });

test("events change, add and remove what is cached", async () => {
  await queryClient.fetchQuery(projects(async () => [project("a", "Old"), project("b", "Doomed")]));
  applyEvents([about("a", "New"), about("b"), about("c", "Added"), about("c", "Added")]);
  expect(queryClient.getQueryData(["projects"])).toEqual([project("a", "New"), project("c", "Added")]);
});

test("an event that overtakes a reply is not lost", async () => {
  const overtaken = projects(async () => {
    applyEvents([about("a", "New")]);
    return [project("a", "Old")];
  });
  expect(await queryClient.fetchQuery(overtaken)).toEqual([project("a", "New")]);
});

test("a query that went stale during its first read stays stale through later patches", async () => {
  vi.useFakeTimers();
  await queryClient.fetchQuery(
    projects(async () => {
      applyEvents([machineEvent]);
      return [];
    }),
  );
  await vi.advanceTimersByTimeAsync(1000);
  applyEvents([about("a", "New")]);
  expect(queryClient.getQueryState(["projects"])?.isInvalidated).toBe(true);
});

/** A query that is on screen and has been read. */
async function watched() {
  vi.useFakeTimers();
  const load = vi.fn(async () => []);
  new QueryObserver(queryClient, projects(load)).subscribe(() => {});
  await vi.advanceTimersByTimeAsync(0);
  load.mockClear();
  return load;
}

async function storm(events: number) {
  for (let sent = 0; sent < events; sent++) {
    await vi.advanceTimersByTimeAsync(50);
    applyEvents([machineEvent]);
  }
}

test("a minute of events costs a read every two seconds, and the last is not lost", async () => {
  const load = await watched();
  await storm(1200);
  const during = load.mock.calls.length;
  expect(during).toBeGreaterThan(25);
  expect(during).toBeLessThan(36);
  await vi.advanceTimersByTimeAsync(5000);
  expect(load).toHaveBeenCalledTimes(during + 1);

  applyEvents([machineEvent]);
  await vi.advanceTimersByTimeAsync(120);
  expect(load).toHaveBeenCalledTimes(during + 2);
});

test("a person's own change is read at once, however busy the workspace is", async () => {
  const load = await watched();
  await storm(200);
  load.mockClear();
  hurryRereads();
  await vi.advanceTimersByTimeAsync(1);
  expect(load).toHaveBeenCalledTimes(1);
});

test("a read that starts after an event makes its reread needless", async () => {
  const load = await watched();
  applyEvents([machineEvent]);
  await queryClient.invalidateQueries();
  await vi.advanceTimersByTimeAsync(5000);
  expect(load).toHaveBeenCalledTimes(1);
});
