import { afterEach, expect, test, vi } from "vitest";

import { applyEvents, liveQuery, put, queryClient } from "./cache";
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
