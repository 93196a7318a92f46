#!/usr/bin/env node
// Speaks Claude Code's stream-json with set answers, so that the sample has tool calls, tokens and cost.
const { existsSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { setTimeout: pause } = require("node:timers/promises");

const MODEL = "stand-in";
const ABOUT = { account: { apiKeySource: MODEL }, models: [{ value: MODEL, displayName: "Stand-in" }] };
/** A quota refuses a run only once. */
const REFUSED = `${process.env.HOME}/refused`;
let serial = 0;

const send = (message) => console.log(JSON.stringify(message));

function reply(block) {
  const usage = { input_tokens: 800, output_tokens: 200, cache_read_input_tokens: 9000 };
  send({ type: "assistant", message: { id: `reply-${++serial}`, model: MODEL, content: [block], usage } });
}

function begin(name, input) {
  const id = `call-${++serial}`;
  reply({ type: "tool_use", id, name, input });
  return id;
}

async function call(name, input, content, is_error = false) {
  await pause(250);
  const tool_use_id = begin(name, input);
  await pause(name === "Bash" ? 400 : 40);
  send({ type: "user", message: { content: [{ type: "tool_result", tool_use_id, content, is_error }] } });
}

function finish(text, costUSD) {
  reply({ type: "text", text });
  const usage = {
    inputTokens: 8200,
    outputTokens: 2140,
    cacheReadInputTokens: 96_400,
    cacheCreationInputTokens: 11_800,
    costUSD,
  };
  send({ type: "result", subtype: "success", is_error: false, result: text, modelUsage: { [MODEL]: usage } });
}

const fail = (outcome) => send({ type: "result", is_error: true, ...outcome });

async function fixRounding() {
  const file_path = "src/price.ts";
  const source = readFileSync(file_path, "utf8");
  const [old_string, new_string] = ["  return Math.floor(cents) / 100;", "  return Math.round(cents) / 100;"];
  reply({ type: "thinking", thinking: "A cent goes missing, which smells of truncation." });
  reply({ type: "text", text: "I'll reproduce it first, then look at how **totals** are computed." });
  await call(
    "Bash",
    { command: "npm test" },
    "FAIL src/cart.test.ts\n  expected 19.99, got 19.98\n\n1 failed, 41 passed",
    true,
  );
  await call("Grep", { pattern: "Math.floor" }, "src/price.ts:3");
  await call("Read", { file_path }, source);
  writeFileSync(file_path, source.replace(old_string, new_string));
  await call("Edit", { file_path, old_string, new_string }, "Edited.");
  const content = 'test("rounds to the nearest cent", () => {\n  expect(total(19.99)).toBe(19.99);\n});\n';
  writeFileSync("src/price.test.ts", content);
  await call("Write", { file_path: "src/price.test.ts", content }, "Written.");
  await call("Bash", { command: "npm test" }, "43 passed");
  finish(
    "`total()` cut off the fraction of a cent that floating point leaves. It now rounds, and a new test covers it. All 43 tests pass.",
    0.42,
  );
}

/** 25,000 commands, of which only the 20,000th fails. */
function marathon() {
  for (let part = 1; part <= 25_000; part++) {
    const tool_use_id = begin("Bash", { command: `check part-${part}` });
    const is_error = part === 20_000;
    const content = is_error ? "checksum mismatch" : "ok";
    send({ type: "user", message: { content: [{ type: "tool_result", tool_use_id, content, is_error }] } });
  }
  finish("Checked every part.", 9.5);
}

async function work(prompt) {
  send({ type: "system", subtype: "init", session_id: "sample" });
  if (prompt.includes("cent short")) return fixRounding();
  if (prompt.includes("every part")) return marathon();
  if (prompt.includes("Stripe")) return begin("Bash", { command: "npm test -- src/webhooks" });
  if (prompt.includes("搜索")) return begin("Edit", { file_path: "src/search/tokenize.ts" });
  if (prompt.includes("Postgres"))
    return fail({ subtype: "error_max_turns", result: "Reached the limit of 30 turns" });
  if (prompt.includes("the quota") && !existsSync(REFUSED)) {
    writeFileSync(REFUSED, "");
    const resetsAt = Math.round(Date.now() / 1000) + 3 * 3600;
    send({ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt } });
    return fail({ subtype: "success", api_error_status: 429, result: "Usage limit reached" });
  }
  mkdirSync("src", { recursive: true });
  writeFileSync("src/change.ts", "export {};\n");
  if (prompt.includes("on a subscription")) return finish("Done, at no stated cost.");
  return finish("Done, with tests.", prompt.includes("dark") ? 1.18 : 0.27);
}

if (process.argv.includes("--version")) {
  console.log("2.1.358 (Claude Code)");
} else {
  createInterface(process.stdin).on("line", (line) => {
    const { type, request, request_id } = JSON.parse(line);
    if (type === "user") void work(line);
    else if (request?.subtype === "initialize")
      send({ type: "control_response", response: { request_id, response: ABOUT } });
    else send({ type: "result", subtype: "error_during_execution", is_error: true });
  });
}
