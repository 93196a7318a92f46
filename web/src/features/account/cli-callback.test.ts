import { expect, test } from "vitest";

import { parseCallback } from "./cli-callback";

const parse = (url: string) =>
  parseCallback(`?${new URLSearchParams({ cli_callback: url, cli_state: "a&b" })}`);

test("only loopback counts as this computer", () => {
  for (const host of ["localhost:1", "127.0.0.1:1", "[::1]:1"])
    expect(parse(`http://${host}/`)?.isLocal).toBe(true);
  for (const host of ["localhost.example", "127.0.0.1.example", "192.0.2.1"])
    expect(parse(`http://${host}/`)?.isLocal).toBe(false);
});

test("what is not a plain web address is refused", () => {
  for (const url of ["", "/callback", "javascript:void(0)", "http://localhost@other.example/"])
    expect(parse(url)).toBeUndefined();
});

test("the state goes back unchanged", () => {
  expect(parse("http://localhost:1/callback")?.url.searchParams.get("state")).toBe("a&b");
});
