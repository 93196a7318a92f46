import type { Page, Request } from "@playwright/test";

/** Starts watching a page's requests. The result resolves once it has none and, two frames later, has made no more. */
export function watchRequests(page: Page) {
  const open = new Map<Request, () => void>();
  const ends = new Set<Promise<void>>();
  const start = (request: Request) => ends.add(new Promise((resolve) => open.set(request, resolve)));
  const end = (request: Request) => open.get(request)?.();
  page.on("request", start).on("requestfinished", end).on("requestfailed", end);

  return async function settled() {
    for (let seen = -1; seen < ends.size;) {
      seen = ends.size;
      await Promise.all(ends);
      await page.evaluate(
        () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
      );
    }
    page.off("request", start).off("requestfinished", end).off("requestfailed", end);
  };
}
