import fc from "fast-check";
import { expect, test } from "vitest";

import { splitAtNames } from "./plain-names";

const TEAM = ["Builder", "API Builder", "API", "Bo", "bo", "Émile", "构建者"].map((text) => ({
  text,
  url: text,
}));
const named = (text: string) =>
  splitAtNames(text, TEAM).flatMap((part) => (typeof part === "string" ? [] : part.url));

test.each([
  ["Thanks, @BUILDER.", "Builder"],
  ["请@Builder看看", "Builder"],
  ["(@api-builder)", "API Builder"],
  ["@API builders", "API"],
  ["@émile?", "Émile"],
  ["@构建者请看", "构建者"],
])("%s names %s", (text, name) => expect(named(text)).toEqual([name]));

test("addresses, packages, longer words and shared names name no one", () => {
  expect(named("@Builders @builder-2 @builder.io @builder/core me@builder x.test/@builder @ @ @Bo")).toEqual(
    [],
  );
});

test("the parts add up to the text", () => {
  const pieces = fc.array(fc.constantFrom("@", " ", "-", "api", "Builder", "构建者", "İ", "😀"));
  const addsUp = fc.property(pieces, (typed) => {
    const parts = splitAtNames(typed.join(""), TEAM);
    expect(parts.map((part) => (typeof part === "string" ? part : part.text)).join("")).toBe(typed.join(""));
  });
  fc.assert(addsUp, { seed: 1 });
});
