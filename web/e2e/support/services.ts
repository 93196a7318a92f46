import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

import { test as base, expect } from "./test";

export const SERVICES = resolve(process.env.MUSTER_SERVICES ?? "../target/debug/examples/services");

interface Services {
  /** Sets a server up to use them. */
  env: Record<string, string>;
  /** Mailpit's API. */
  mailpit: string;
}

/** A test whose server has a real mail server and a real OpenID Connect provider. */
export const test = base.extend<{ services: Services }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  services: async ({}, provide) => {
    const child = spawn(SERVICES, { stdio: ["pipe", "pipe", "inherit"] });
    const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
    await provide(JSON.parse(line));
    child.stdin.end();
  },
  setup: ({ services }, provide) => provide({ env: { ...services.env, MUSTER_OIDC_NAME: "Acme ID" } }),
});

/** Waits for mail to `to` that has not been read, and gives its text. */
export async function readMail({ mailpit }: Services, to: string): Promise<string> {
  const get = async (path: string) => (await fetch(`${mailpit}/${path}`)).json();
  const unread = async () => (await get(`search?query=is:unread+to:${to}`)).messages[0]?.ID;
  await expect.poll(unread).toBeTruthy();
  return (await get(`message/${await unread()}`)).Text;
}
