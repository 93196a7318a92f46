import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, name)))
  .find((path) => existsSync(path));

export default defineConfig({
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  use: {
    launchOptions: { executablePath },
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    actionTimeout: 30_000,
  },
  projects: [
    { name: "e2e", testDir: "e2e" },
    { name: "screenshots", testDir: "scripts", testMatch: "screenshots.ts", timeout: 600_000 },
    { name: "bench", testDir: "scripts/bench", testMatch: "*.bench.ts", timeout: 900_000 },
  ],
});
