import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";

import { ask } from "./support/gestures";
import { test as base, card, expect } from "./support/test";

const HOST = "muster.test";

/** Ends TLS and passes requests and WebSockets on under the server's own host name, as nginx does by default. */
class ReverseProxy {
  upstream = "";
  private readonly tunnels = new Set<Duplex>();
  private readonly pem = execFileSync(
    "openssl",
    `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=${HOST}`.split(" "),
    { stdio: ["ignore", "pipe", "ignore"] },
  );
  readonly server = createServer({ key: this.pem, cert: this.pem })
    .on("request", (incoming, outgoing) => {
      const passed = this.pass(incoming).on("response", (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
      );
      incoming.pipe(passed);
    })
    .on("upgrade", (incoming, browser) => {
      this.tunnels.add(browser);
      const passed = this.pass(incoming).on("upgrade", (reply, server, head) => {
        const headers = Object.entries(reply.headers).map(([name, value]) => `${name}: ${value}\r\n`);
        browser.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("")}\r\n`);
        browser.write(head);
        pipeline(browser, server, browser, () => {});
      });
      passed.end();
    })
    .listen(0, "127.0.0.1");

  get origin() {
    return `https://${HOST}:${(this.server.address() as AddressInfo).port}`;
  }

  private pass(incoming: IncomingMessage) {
    const headers = { ...incoming.headers, host: new URL(this.upstream).host };
    return request(this.upstream, { method: incoming.method, path: incoming.url, headers }).on("error", () =>
      incoming.socket.destroy(),
    );
  }

  dropConnections() {
    for (const tunnel of this.tunnels) tunnel.destroy();
    this.server.closeAllConnections();
  }
}

const test = base.extend<{ reverseProxy: ReverseProxy }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  reverseProxy: async ({}, provide) => {
    const proxy = new ReverseProxy();
    await once(proxy.server, "listening");
    await provide(proxy);
    proxy.server.close();
    proxy.dropConnections();
  },
  setup: ({ reverseProxy }, provide) => provide({ flags: ["--public-url", reverseProxy.origin] }),
});

test.use({
  ignoreHTTPSErrors: true,
  launchOptions: async ({ launchOptions }, provide) =>
    provide({ ...launchOptions, args: [`--host-resolver-rules=MAP ${HOST} 127.0.0.1`, "--no-proxy-server"] }),
});

test("behind a TLS proxy on another port, the app asks no other origin and stays live", async ({
  muster,
  reverseProxy,
  page,
}) => {
  reverseProxy.upstream = muster.origin;
  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("websocket", (socket) => origins.add(new URL(socket.url()).origin));

  const policy = (await page.goto(await muster.signInLink()))!.headers()["content-security-policy"];
  expect(policy).toContain("default-src 'self';");
  expect(policy).not.toContain("script-src");
  await expect(page.getByText("No issues yet")).toBeVisible();
  await ask(page, "c", "Through the proxy", "ControlOrMeta+Enter");
  await expect(card(page, "Todo", "Through the proxy")).toBeVisible();

  const reconnected = page.waitForEvent("websocket").then((socket) => socket.waitForEvent("framereceived"));
  reverseProxy.dropConnections();
  await reconnected;
  await muster.issue("After the proxy restarted");
  await card(page, "Todo", "After the proxy restarted").click();
  await page.reload();
  await expect(page.getByLabel("Title")).toHaveValue("After the proxy restarted");
  expect([...origins].toSorted()).toEqual([reverseProxy.origin, reverseProxy.origin.replace("https", "wss")]);
});
