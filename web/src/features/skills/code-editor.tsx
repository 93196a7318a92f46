import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { markdownLanguage } from "@codemirror/lang-markdown";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";

const theme = EditorView.theme({
  "&": { minHeight: "24rem", maxHeight: "70dvh" },
  "&.cm-focused, .cm-content": { outline: "none" },
  ".cm-scroller": { flex: "1", fontFamily: "var(--font-mono)", lineHeight: "1.6", overflow: "auto" },
  ".cm-content": { padding: "10px 8px", caretColor: "var(--color-ink)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--color-muted)", paddingLeft: "8px" },
  ".cm-placeholder": { color: "var(--color-muted)" },
});

const markdown = [
  markdownLanguage,
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.heading1, tags.strong], fontWeight: "600" },
      { tag: [tags.link, tags.url, tags.monospace], color: "var(--color-link)" },
    ]),
  ),
];

export const isMarkdown = (path: string) => /\.md$/i.test(path);

interface CodeEditorProps {
  path: string;
  value: string;
  hint?: string;
  readOnly: boolean;
  onChange: (value: string) => void;
}

export function CodeEditor({ path, value, hint = "", readOnly, onChange }: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const known = useRef(value);
  const current = useEffectEvent(() => value);
  const edited = useEffectEvent(({ doc }: EditorState) => {
    // CodeMirror joins lines with "\n". A file that came with CRLF gets it back.
    known.current = doc.sliceString(0, doc.length, value.includes("\r\n") ? "\r\n" : "\n");
    onChange(known.current);
  });

  useEffect(() => {
    known.current = current();
    const opened = new EditorView({
      parent: host.current ?? undefined,
      doc: known.current,
      extensions: [
        keymap.of([...defaultKeymap, ...historyKeymap]),
        history(),
        lineNumbers(),
        placeholder(hint),
        isMarkdown(path) ? markdown : [],
        theme,
        EditorView.lineWrapping,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((change) => change.isUserEvent("show"))) edited(state);
        }),
      ],
    });
    view.current = opened;
    return () => opened.destroy();
  }, [path, hint, readOnly]);

  useEffect(() => {
    if (value === known.current) return;
    known.current = value;
    const changes = { from: 0, to: view.current?.state.doc.length, insert: value };
    view.current?.dispatch({ changes, userEvent: "show" });
  }, [value]);

  return <div ref={host} className="text-xs" />;
}
