import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { markdownKeymap, markdownLanguage } from "@codemirror/lang-markdown";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface SourceEditor {
  show: (text: string) => void;
  focus: () => void;
  close: () => void;
}

interface Options {
  label: string;
  placeholder: string;
  text: string;
  onChange: (text: string) => void;
  onSubmit: () => void;
}

const theme = EditorView.theme({
  "&": { maxHeight: "55dvh" },
  "&.cm-focused, .cm-content": { outline: "none" },
  ".cm-scroller": { fontFamily: "inherit", lineHeight: "inherit", overflow: "auto" },
  ".cm-content": { padding: "0", caretColor: "var(--color-ink)" },
  ".cm-line": { padding: "0 1px" },
  ".cm-placeholder": { color: "var(--color-muted)" },
});

const highlighting = HighlightStyle.define([
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: tags.strikethrough, textDecoration: "line-through" },
  { tag: tags.monospace, fontFamily: "var(--font-mono)", fontSize: "0.9em" },
  { tag: [tags.link, tags.url], color: "var(--color-link)" },
  { tag: [tags.processingInstruction, tags.quote], color: "var(--color-muted)" },
]);

export function openEditor(parent: HTMLElement, options: Options): SourceEditor {
  // CodeMirror joins lines with "\n". Text that came with CRLF gets it back.
  const lineEnding = options.text.includes("\r\n") ? "\r\n" : "\n";
  const read = ({ doc }: EditorState) => doc.sliceString(0, doc.length, lineEnding);
  let known = options.text;

  function submit() {
    options.onSubmit();
    return true;
  }

  const view = new EditorView({
    parent,
    doc: options.text,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: submit }, ...markdownKeymap, ...defaultKeymap, ...historyKeymap]),
      history(),
      markdownLanguage,
      syntaxHighlighting(highlighting),
      placeholder(options.placeholder),
      theme,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": options.label, spellcheck: "true", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (!docChanged || transactions.some((transaction) => transaction.isUserEvent("show"))) return;
        known = read(state);
        options.onChange(known);
      }),
    ],
  });
  view.dispatch({ selection: { anchor: view.state.doc.length } });

  return {
    show(text) {
      if (text === known) return;
      known = text;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, userEvent: "show" });
    },
    focus: () => view.focus(),
    close: () => view.destroy(),
  };
}
