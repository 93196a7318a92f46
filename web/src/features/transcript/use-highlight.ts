import { type RefObject, useEffect } from "react";

const MOST_MATCHES = 2000;

/** After each render, paints `text` (in lower case) wherever it shows in `root`, without touching the DOM. */
export function useHighlight(root: RefObject<HTMLElement | null>, text: string) {
  useEffect(() => {
    if (!text || !root.current) return;
    const pattern = new RegExp(text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi");
    const found = new Highlight();
    const nodes = document.createTreeWalker(root.current, NodeFilter.SHOW_TEXT);
    while (found.size < MOST_MATCHES && nodes.nextNode()) {
      const node = nodes.currentNode;
      for (const { index } of node.textContent!.matchAll(pattern)) {
        const ends = { startOffset: index, endOffset: index + text.length };
        found.add(new StaticRange({ startContainer: node, endContainer: node, ...ends }));
      }
    }
    CSS.highlights.set("found", found);
    return () => void CSS.highlights.delete("found");
  });
}
