import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { markdownKeymap, markdownLanguage, pasteURLAsLink } from "@codemirror/lang-markdown";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, dropCursor, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { chips } from "./chips";
import { FORMATS } from "./formatting";
import { uploadMarks } from "./upload-marks";

const theme = EditorView.theme({
  "&": { maxHeight: "55dvh", scrollMargin: "2rem 0 5rem" },
  "&.cm-focused, .cm-content": { outline: "none" },
  ".cm-scroller": { fontFamily: "inherit", lineHeight: "inherit", overflow: "auto", flexGrow: "1" },
  ".cm-content": { padding: "0", caretColor: "var(--color-ink)" },
  ".cm-line": { padding: "0 1px" },
  ".cm-placeholder": { color: "var(--color-muted)" },
  ".cm-dropCursor": { borderColor: "var(--color-accent)" },
});

const highlighting = HighlightStyle.define([
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: tags.strikethrough, textDecoration: "line-through" },
  { tag: tags.monospace, fontFamily: "var(--font-mono)", fontSize: "0.9em" },
  { tag: [tags.link, tags.url], color: "var(--color-link)" },
  { tag: [tags.processingInstruction, tags.quote], color: "var(--color-muted)" },
]);

const markdownEditing: Extension = [
  keymap.of([...Object.values(FORMATS), ...markdownKeymap, ...defaultKeymap, ...historyKeymap]),
  history(),
  markdownLanguage,
  syntaxHighlighting(highlighting),
  pasteURLAsLink,
  chips,
  uploadMarks,
  dropCursor(),
  theme,
  EditorView.lineWrapping,
  // Any other setting would rewrite the line endings of text that mixes them.
  EditorState.lineSeparator.of("\n"),
  EditorView.clipboardInputFilter.of((text) => text.replaceAll(/\r\n?/g, "\n")),
];

export interface Source {
  view: EditorView;
  /** Replaces the text, unless it is what was last typed. */
  show: (text: string) => void;
}

interface Options {
  text: string;
  onChange: (text: string) => void;
  /** They come before the editor's own. */
  extensions: Extension;
}

export function openSource(parent: HTMLElement, { text, onChange, extensions }: Options): Source {
  // Text whose every line ends in CRLF is edited without the CR, and gets it back.
  const ending = text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";
  const doc = text.replaceAll(ending, "\n");
  let known = text;

  const report = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
    if (!docChanged || transactions.some((transaction) => transaction.isUserEvent("show"))) return;
    known = state.doc.sliceString(0, state.doc.length, ending);
    onChange(known);
  });
  const selection = { anchor: doc.length };
  const view = new EditorView({ parent, doc, selection, extensions: [extensions, markdownEditing, report] });

  function show(next: string) {
    if (next === known) return;
    known = next;
    const insert = next.replaceAll(ending, "\n");
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert },
      selection: { anchor: insert.length },
      userEvent: "show",
    });
  }
  return { view, show };
}
