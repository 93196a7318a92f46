import type { ElementContent, RootContent } from "hast";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";

import type { Colour, Token } from "./pieces";

const lowlight = createLowlight({ ...common, dockerfile });
lowlight.registerAlias({
  xml: ["vue", "svelte", "astro"],
  json: ["jsonl", "webmanifest"],
  ini: ["cfg", "conf"],
});

const SCOPES: Record<Colour, string[]> = {
  keyword: ["keyword", "doctag", "template-tag", "name", "selector-tag"],
  string: ["string", "regexp", "code", "link"],
  constant: ["number", "literal", "symbol", "attr", "attribute", "meta", "bullet", "variable"],
  name: ["title", "type", "built_in", "section", "selector-class", "selector-id"],
  comment: ["comment", "quote"],
  plain: ["subst"],
};
const COLOURS = new Map(
  Object.entries(SCOPES).flatMap(([colour, scopes]) =>
    scopes.map((scope) => [`hljs-${scope}`, colour as Colour]),
  ),
);

/** The tokens of each line of `text`; none if its file's name tells of no known language. */
export function tokenize(path: string, text: string): Token[][] {
  const language = path.split(/[./]/).at(-1)!.toLowerCase();
  if (!lowlight.registered(language)) return [];
  const lines: Token[][] = [[]];
  function visit(node: RootContent | ElementContent, colour: Colour) {
    if (node.type === "element") {
      const [scope] = node.properties.className as string[];
      for (const child of node.children) visit(child, COLOURS.get(scope!) ?? colour);
    } else if (node.type === "text") {
      for (const [at, part] of node.value.split("\n").entries()) {
        if (at > 0) lines.push([]);
        if (part) lines.at(-1)!.push([part.length, colour]);
      }
    }
  }
  for (const node of lowlight.highlight(language, text).children) visit(node, "plain");
  return lines;
}
