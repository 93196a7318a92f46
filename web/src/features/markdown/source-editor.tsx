import { EditorView, keymap, placeholder as showPlaceholder } from "@codemirror/view";
import { useMutation } from "@tanstack/react-query";
import { useEffectEvent, useImperativeHandle, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { currentWorkspace } from "@/api/session";
import { toastError } from "@/ui/states";

import { fileLink, uploadFile } from "./attachments";
import { type Source, openSource } from "./codemirror";
import type { EditorProps } from "./editor";
import { Markdown } from "./markdown";
import { t } from "./strings";
import { Suggestions, type SuggestionKeys } from "./suggestions";
import { Toolbar } from "./toolbar";
import { type Trigger, findTrigger } from "./trigger";
import { holdPlace } from "./upload-marks";
import { UPLOAD_KEY, useUploading } from "./uploading";

export function SourceEditor({ label, placeholder, value, lines, actions, ref, ...props }: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const suggestions = useRef<SuggestionKeys>(null);
  const [source, setSource] = useState<Source>();
  const [trigger, setTrigger] = useState<Trigger>();
  const [previewing, setPreviewing] = useState(false);
  const uploading = useUploading();
  const { mutate: attach } = useMutation({ mutationKey: UPLOAD_KEY, mutationFn: insertFiles });

  const opening = useEffectEvent(() => ({ text: value, focus: props.focusOnOpen }));
  // React would leave a change from outside its own events for later, and the next key could overtake it.
  const onChange = useEffectEvent((text: string) => flushSync(() => props.onChange(text)));
  const onSubmit = useEffectEvent(() => uploading || props.onSubmit());
  const onEscape = useEffectEvent((view: EditorView) =>
    props.onEscape ? props.onEscape() : view.contentDOM.blur(),
  );

  useLayoutEffect(() => {
    function take(view: EditorView, files?: FileList) {
      if (files?.length) attach({ view, files: [...files] });
      return Boolean(files?.length);
    }
    const { text, focus } = opening();
    const opened = openSource(host.current!, {
      text,
      onChange,
      extensions: [
        EditorView.domEventHandlers({
          keydown: (event) => suggestions.current?.handle(event),
          // A spreadsheet copies its cells both as text and as a picture.
          paste: ({ clipboardData: data }, view) =>
            !data?.types.includes("text/rtf") && take(view, data?.files),
          drop(event, view) {
            const anchor = view.posAtCoords(event, false);
            if (event.dataTransfer?.files.length) view.dispatch({ selection: { anchor } });
            return take(view, event.dataTransfer?.files);
          },
        }),
        keymap.of([
          { key: "Mod-Enter", run: () => (onSubmit(), true) },
          { key: "Escape", run: (view) => (onEscape(view), true) },
        ]),
        showPlaceholder(placeholder),
        EditorView.contentAttributes.of({ "aria-label": label, spellcheck: "true", tabindex: "0" }),
        EditorView.updateListener.of(({ state, view, transactions, selectionSet, focusChanged }) => {
          // Only typing suggests: moving the cursor through old text must not.
          const typed = transactions.some((it) => it.isUserEvent("input.type") || it.isUserEvent("delete"));
          if (typed) flushSync(() => setTrigger(findTrigger(state, currentWorkspace().issue_prefix)));
          else if (selectionSet || (focusChanged && !view.hasFocus)) setTrigger(undefined);
        }),
      ],
    });
    if (focus) focusOn(opened.view);
    setSource(opened);
    return () => opened.view.destroy();
  }, [label, placeholder, attach]);

  useLayoutEffect(() => source?.show(value), [source, value]);
  useImperativeHandle(ref, () => ({ focus: () => source && focusOn(source.view) }), [source]);
  if (previewing && !value) setPreviewing(false);

  return (
    <div className="space-y-2">
      <div
        ref={host}
        hidden={previewing}
        className="grid text-base *:min-w-0"
        style={{ minHeight: `${lines}lh` }}
      />
      {previewing && (
        <div className="text-base" style={{ minHeight: `${lines}lh` }}>
          <Markdown>{value}</Markdown>
        </div>
      )}
      <div className="flex min-h-7.5 flex-wrap items-center gap-x-2 gap-y-1">
        {source && (
          <Toolbar
            view={source.view}
            previewing={previewing}
            onPreview={value ? setPreviewing : undefined}
            onFiles={(files) => attach({ view: source.view, files })}
          />
        )}
        <div className="ml-auto flex items-center gap-2.5">{actions}</div>
      </div>
      {source && trigger && (
        <Suggestions
          key={trigger.from}
          ref={suggestions}
          view={source.view}
          trigger={trigger}
          onClose={() => setTrigger(undefined)}
        />
      )}
    </div>
  );
}

function focusOn(view: EditorView) {
  view.focus();
  view.dom.scrollIntoView({ block: "nearest" });
}

/** One at a time, so that they end up in the order that they were given. */
async function insertFiles({ view, files }: { view: EditorView; files: File[] }) {
  const places = files.map((file) => ({ file, fill: holdPlace(view, t.uploading(file.name)) }));
  view.focus();
  for (const { file, fill } of places)
    fill(await uploadFile(file).then(fileLink, (error) => void toastError(error)));
}
