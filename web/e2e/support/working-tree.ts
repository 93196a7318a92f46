import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

import type { BrowserContext } from "@playwright/test";

const BUILD = process.env.MUSTER_WEB && resolve(process.env.MUSTER_WEB);

/**
 * With `MUSTER_WEB` set, that directory stands in for the app inside the binary, under the binary's own
 * policy. A page opened by another host name still gets the binary's.
 */
export async function serveWorkingTree(context: BrowserContext, origin: string) {
  if (!BUILD) return;
  const policy = (await fetch(origin)).headers.get("content-security-policy")!;
  // Chromium cannot tell that a page handed to it this way came from this computer.
  await context.grantPermissions(["local-network-access"]);
  await context.route(
    (url) => url.origin === origin && !url.pathname.startsWith("/api/"),
    (route) => {
      const { pathname } = new URL(route.request().url());
      const isFile = pathname.includes(".") && existsSync(join(BUILD, pathname));
      return route.fulfill({
        path: join(BUILD, isFile ? pathname : "index.html"),
        headers: { "content-security-policy": policy },
      });
    },
  );
}
