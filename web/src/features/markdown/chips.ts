import { syntaxTree } from "@codemirror/language";
import type { Range } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  ViewPlugin,
  type ViewUpdate,
  WidgetType,
} from "@codemirror/view";

import { CHIP, attachmentId, parseMention, unescapeLabel } from "./links";

export const FILE_CHIP = "rounded border bg-sunken px-1.5 py-px text-[0.93em] text-soft";

export class Chip extends WidgetType {
  constructor(
    readonly label: string,
    readonly className: string,
  ) {
    super();
  }
  override eq(other: Chip) {
    return other.label === this.label && other.className === this.className;
  }
  toDOM() {
    return Object.assign(document.createElement("span"), {
      textContent: this.label,
      className: this.className,
    });
  }
  override ignoreEvent() {
    return false;
  }
}

const INLINE_LINK = /^!?\[(.*)\]\((\S+)\)$/;

function findChips({ state, visibleRanges }: EditorView): DecorationSet {
  const found: Range<Decoration>[] = [];
  for (const range of visibleRanges) {
    syntaxTree(state).iterate({
      ...range,
      enter({ name, from, to }) {
        if (name !== "Link" && name !== "Image") return;
        const [, label = "", url = ""] = INLINE_LINK.exec(state.sliceDoc(from, to)) ?? [];
        const className = parseMention(url) ? CHIP : attachmentId(url) && FILE_CHIP;
        if (!label || !className) return;
        const start = state.sliceDoc(Math.max(0, from - 5), from) === "!file" ? from - 5 : from;
        found.push(
          Decoration.replace({ widget: new Chip(unescapeLabel(label), className) }).range(start, to),
        );
        return false;
      },
    });
  }
  return Decoration.set(found, true);
}

/** Shows each mention and attachment as one thing, which the cursor steps over and Backspace takes whole. */
export const chips = ViewPlugin.fromClass(
  class {
    found: DecorationSet;
    constructor(view: EditorView) {
      this.found = findChips(view);
    }
    update({ view, docChanged, viewportChanged, state, startState }: ViewUpdate) {
      if (docChanged || viewportChanged || syntaxTree(state) !== syntaxTree(startState))
        this.found = findChips(view);
    }
  },
  {
    decorations: (plugin) => plugin.found,
    provide: (plugin) => EditorView.atomicRanges.of((view) => view.plugin(plugin)?.found ?? Decoration.none),
  },
);
