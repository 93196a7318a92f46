import type { Page } from "@playwright/test";

import { SAMPLE_SETUP, runOf } from "../../e2e/support/sample";
import { expect, test } from "../../e2e/support/test";
import { open } from "./timing";

/** Opens `url`, then scrolls the list that holds `selector` by a wheel's notch on each of 300 frames. */
async function measureList(page: Page, url: string, selector: string) {
  await open(page, url, selector);
  return page.evaluate(async (selector) => {
    const openMs = await opened;
    const list = document.querySelector(selector)!.closest(".overflow-y-auto")!;
    const frames: number[] = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 300;) {
      list.scrollBy(0, 100);
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - last);
      last = now;
    }
    frames.sort((a, b) => a - b);
    const [took, median, slow] = [openMs, frames[150]!, frames[285]!].map(Math.round);
    return { "Open, ms": took, "Median frame, ms": median, "95th percentile frame, ms": slow };
  }, selector);
}

test.describe("long lists", () => {
  test.use({ setup: SAMPLE_SETUP });

  test("an issue and a transcript", async ({ muster, page, context }) => {
    const long = await muster.issue("Long");
    for (let number = 0; number < 3000; number++)
      await muster.comment(
        long,
        `Order **${number}** differs from its invoice:\n\n- by one cent\n- in \`total()\``,
      );
    const checked = await muster.issue("Check every part", await muster.agent("Builder", "claude"));
    await expect
      .poll(async () => (await muster.read(checked)).status, { timeout: 300_000 })
      .toBe("in_review");
    const run = await runOf(muster, checked);
    await muster.signIn(page);
    console.table({
      "3,000 comments": await measureList(page, muster.url(`/issues/${long.identifier}`), "article"),
      "50,000 events, opened at the 40,000th": await measureList(
        await context.newPage(),
        muster.url(`/runs/${run.id}?step=40000`),
        "li[data-index='20000']",
      ),
    });
  });
});

/** Changes one line in four of 8,000, so that the diff has 10,000. */
const generator = `#!/bin/sh
for file in src/*.ts; do sed '/^  return/s/cents/cents * quantity/' "$file" > edited && mv edited "$file"; done
`;

const totalFunction = (at: number) =>
  `/** The total of order ${at}, in "cents". */\nexport function total${at}(cents: number, quantity = 1): number {\n  return Math.round(cents) + ${at};\n}\n`;

test.describe("a long diff", () => {
  test.use({ setup: { scripts: { generator } } });

  test("unified and split", async ({ muster, page, context }) => {
    const source = Array.from({ length: 100 }, (_, at) => totalFunction(at)).join("");
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`src/totals${at}.ts`, source]));
    const project = await muster.project("Shop", muster.repository("shop", files));
    const issue = await muster.issue("Count quantities", {
      ...project,
      ...(await muster.agent("Builder", "generator")),
    });
    await expect.poll(async () => (await muster.read(issue)).status).toBe("in_review");
    await muster.signIn(page);
    const url = muster.url(`/issues/${issue.identifier}/review`);
    const coloured = "[aria-label=Changes] [data-index] .text-code-keyword";
    const unified = await measureList(page, url, coloured);
    await page.getByRole("button", { name: "Split" }).click();
    console.table({
      "10,000 lines, unified": unified,
      "10,000 lines, split": await measureList(await context.newPage(), url, coloured),
    });
  });
});
