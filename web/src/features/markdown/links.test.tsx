import fc from "fast-check";
import { renderToStaticMarkup } from "react-dom/server";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { expect, test } from "vitest";

import { attachmentId, link, unescapeLabel } from "./links";

test("any name stays the text of its link", () => {
  const name = fc.string({ unit: fc.constantFrom(..."[]()\\*_`<>~&|!#;a中"), minLength: 1 });
  fc.assert(
    fc.property(name, (label) => {
      const source = link(label, "/to");
      expect(renderToStaticMarkup(<ReactMarkdown remarkPlugins={[remarkGfm]}>{source}</ReactMarkdown>)).toBe(
        renderToStaticMarkup(
          <p>
            <a href="/to">{label}</a>
          </p>,
        ),
      );
      expect(unescapeLabel(source)).toBe(`[${label}](/to)`);
    }),
    { seed: 1 },
  );
});

test("only this server's attachments count as attachments", () => {
  const id = "0194f0a2-7c3e-7b11-9d55-2f6a8c1e4b70";
  const path = `/api/attachments/${id}/content`;
  const origins = ["", "https://muster.example", "https://muster.example.invalid", "//other.invalid"];
  expect(origins.map((origin) => attachmentId(origin + path, "https://muster.example"))).toEqual([
    id,
    id,
    undefined,
    undefined,
  ]);
});
