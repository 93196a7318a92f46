import { EditorSelection, type StateCommand } from "@codemirror/state";

/** Puts `mark` around the selection or the word at the cursor, or takes it away if it is there. */
function wrap(mark: string): StateCommand {
  return ({ state, dispatch }) => {
    const change = state.changeByRange((range) => {
      let { from, to } = (range.empty && state.wordAt(range.head)) || range;
      // Markdown ignores a mark that has a space on its inner side.
      const text = state.sliceDoc(from, to);
      if (text.trim()) [from, to] = [to - text.trimStart().length, from + text.trimEnd().length];
      const [anchor, head] = range.empty ? [range.head, range.head] : [from, to];
      const size = mark.length;
      const before = state.sliceDoc(Math.max(0, from - 3), from);
      const wrapped =
        isMarked([...before].toReversed().join(""), mark) && isMarked(state.sliceDoc(to, to + 3), mark);
      const shift = wrapped ? -size : size;
      return {
        range: EditorSelection.range(anchor + shift, head + shift),
        changes: wrapped
          ? [
              { from: from - size, to: from },
              { from: to, to: to + size },
            ]
          : [
              { from, insert: mark },
              { from: to, insert: mark },
            ],
      };
    });
    dispatch(state.update(change, { userEvent: "input.format", scrollIntoView: true }));
    return true;
  };
}

/** Two stars are bold and no italic; three are both. */
function isMarked(outside: string, mark: string): boolean {
  return outside.startsWith(mark) && (mark !== "*" || !/^\*\*(?!\*)/.test(outside));
}

const LIST_MARK = /^(?:[-*+] (?:\[[ xX]\] )?|\d+[.)] )/;

/** Begins each selected line with a mark in place of any `rival`, or takes it away if every line `has` it. */
function prefix(mark: (index: number) => string, has: RegExp, rival = has): StateCommand {
  return ({ state, dispatch }) => {
    const { from, to } = state.selection.main;
    const [first, last] = [state.doc.lineAt(from), state.doc.lineAt(Math.max(from, to - 1))];
    const lines = Array.from({ length: last.number - first.number + 1 }, (_, index) => {
      const line = state.doc.line(first.number + index);
      const text = line.text.trimStart();
      return { from: line.to - text.length, text };
    });
    const marked = lines.every(({ text }) => has.test(text));
    const changes = state.changes(
      lines.map(({ from, text }, index) => ({
        from,
        to: from + (rival.exec(text)?.[0].length ?? 0),
        insert: marked ? "" : mark(index),
      })),
    );
    dispatch(
      state.update({ changes, selection: state.selection.map(changes, 1), userEvent: "input.format" }),
    );
    return true;
  };
}

const code: StateCommand = (target) => {
  const { state, dispatch } = target;
  const { from, to } = state.selection.main;
  if (!state.sliceDoc(from, to).trim().includes("\n")) return wrap("`")(target);
  const [start, end] = [state.doc.lineAt(from).from, state.doc.lineAt(to - 1).to];
  const changes = [
    { from: start, insert: "```\n" },
    { from: end, insert: "\n```" },
  ];
  dispatch(state.update({ changes, userEvent: "input.format" }));
  return true;
};

/** Leaves the cursor where the missing half goes. */
const link: StateCommand = ({ state, dispatch }) => {
  const { from, to } = state.selection.main;
  const text = state.sliceDoc(from, to);
  const isUrl = /^https?:\/\/\S+$/.test(text);
  const insert = isUrl ? `[](${text})` : `[${text}]()`;
  const anchor = isUrl || !text ? from + 1 : from + insert.length - 1;
  dispatch(state.update({ changes: { from, to, insert }, selection: { anchor }, userEvent: "input.format" }));
  return true;
};

export const FORMATS = {
  bold: { key: "Mod-b", run: wrap("**") },
  // Underscores do not work inside a word, and Chinese has no spaces.
  italic: { key: "Mod-i", run: wrap("*") },
  strikethrough: { key: "Mod-Shift-x", run: wrap("~~") },
  code: { key: "Mod-e", run: code },
  link: { key: "Mod-k", run: link },
  heading: { key: "Mod-Alt-2", run: prefix(() => "## ", /^#{1,6} /) },
  quote: { key: "Mod-Shift-.", run: prefix(() => "> ", /^> ?/) },
  bullets: { key: "Mod-Shift-8", run: prefix(() => "- ", /^[-*+] (?!\[[ xX]\] )/, LIST_MARK) },
  numbers: { key: "Mod-Shift-7", run: prefix((index) => `${index + 1}. `, /^\d+[.)] /, LIST_MARK) },
  checklist: { key: "Mod-Shift-9", run: prefix(() => "- [ ] ", /^[-*+] \[[ xX]\] /, LIST_MARK) },
};

export type Format = keyof typeof FORMATS;
