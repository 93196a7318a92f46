import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

import { Chip, FILE_CHIP } from "./chips";

const place = StateEffect.define<{ at: number; mark: Decoration }>();
const lift = StateEffect.define<Decoration>();

/** Where files will go once they are uploaded. The marks are not text, so none can end up in a draft. */
export const uploadMarks = StateField.define<{ at: number; mark: Decoration }[]>({
  create: () => [],
  update(marks, { changes, effects }) {
    let next = marks.map(({ at, mark }) => ({ at: changes.mapPos(at, pushedBy(effects)), mark }));
    for (const effect of effects) {
      if (effect.is(place)) next = [...next, effect.value];
      if (effect.is(lift)) next = next.filter(({ mark }) => mark !== effect.value);
    }
    return next;
  },
  provide: (field) =>
    EditorView.decorations.from(field, (marks): DecorationSet =>
      Decoration.set(
        marks.map(({ at, mark }) => mark.range(at)),
        true,
      ),
    ),
});

/** A file that arrives goes before those still awaited; what is typed meanwhile goes after them. */
function pushedBy(effects: readonly StateEffect<unknown>[]) {
  return effects.some((effect) => effect.is(lift)) ? 1 : -1;
}

/** Marks the cursor's place, and returns the function that puts Markdown there, or nothing. */
export function holdPlace(view: EditorView, label: string): (markdown?: string) => void {
  const mark = Decoration.widget({ widget: new Chip(label, `${FILE_CHIP} mr-1 animate-pulse`), side: -1 });
  view.dispatch({ effects: place.of({ at: view.state.selection.main.head, mark }) });
  return (markdown) => {
    const { state } = view;
    const { at } = state.field(uploadMarks).find((held) => held.mark === mark)!;
    const insert = markdown && `${state.doc.lineAt(at).from === at ? "" : "\n"}${markdown}\n`;
    const changes = state.changes({ from: at, insert });
    view.dispatch({ changes, selection: state.selection.map(changes, 1), effects: lift.of(mark) });
  };
}
