import type { EditorView } from "@codemirror/view";
import { Users } from "lucide-react";
import { Popover } from "radix-ui";
import { type ReactNode, type Ref, useEffect, useId, useImperativeHandle, useState } from "react";

import { currentWorkspace } from "@/api/session";
import { useAgents } from "@/features/agents/queries";
import { useFoundIssues } from "@/features/issues/search";
import { useSquads } from "@/features/squads/queries";
import { ActorAvatar } from "@/features/workspace/actor";
import { useMembers } from "@/features/workspace/queries";

import { link } from "./links";
import { t } from "./strings";
import type { Trigger } from "./trigger";

const MOST = 8;

interface Suggestion {
  /** What it puts in the text. */
  markdown: string;
  icon: ReactNode;
  label: string;
  note?: string | null;
}

const actor = (type: "member" | "agent" | "squad", id: string, label: string, note?: string | null) => ({
  markdown: link(`@${label}`, `mention://${type}/${id}`),
  icon: <ActorAvatar type={type} id={id} />,
  label,
  note,
});

function usePeople(query: string): Suggestion[] {
  const everyone = {
    markdown: link("@all", "mention://all/all"),
    icon: <Users className="mx-0.5 text-muted" />,
    label: "all",
    note: t.everyone,
  };
  const wanted = query.toLowerCase();
  const place = ({ label }: Suggestion) => label.toLowerCase().indexOf(wanted);
  return [
    ...useMembers().map(({ user_id, name, email }) => actor("member", user_id, name, email)),
    ...useAgents().map(({ id, name }) => actor("agent", id, name, t.agent)),
    ...useSquads().map(({ id, name }) => actor("squad", id, name, t.squad)),
    everyone,
  ]
    .filter((person) => place(person) >= 0)
    .toSorted((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
}

/** By the start of a key, or by words. */
function useIssues({ kind, query }: Trigger) {
  const text = /^\d+$/.test(query) ? `${currentWorkspace().issue_prefix}-${query}` : query;
  const { options } = useFoundIssues(kind === "issue" ? text : "");
  return options.map(({ icon, hit }): Suggestion => ({
    markdown: hit.identifier,
    icon,
    label: hit.identifier,
    note: hit.title,
  }));
}

export interface SuggestionKeys {
  /** Says whether the key was the list's. */
  handle: (event: KeyboardEvent) => boolean;
}

interface SuggestionsProps {
  view: EditorView;
  trigger: Trigger;
  onClose: () => void;
  ref: Ref<SuggestionKeys>;
}

/** A list under the cursor. The focus stays in the editor, which passes its keys here first. */
export function Suggestions({ view, trigger, onClose, ref }: SuggestionsProps) {
  const { kind, from, to, query } = trigger;
  const id = useId();
  const people = usePeople(query);
  const issues = useIssues(trigger);
  const options = (kind === "issue" ? issues : people).slice(0, MOST);
  const [moved, setMoved] = useState<{ query: string; index: number }>();
  const index = moved?.query === query ? Math.min(moved.index, options.length - 1) : 0;
  const active = options[index] && `${id}-${index}`;

  function pick({ markdown }: Suggestion) {
    const insert = `${markdown} `;
    const selection = { anchor: from + insert.length };
    view.dispatch({ changes: { from, to, insert }, selection, userEvent: "input.complete" });
  }

  useImperativeHandle(ref, () => ({
    handle({ key, isComposing, metaKey, ctrlKey, shiftKey, altKey }) {
      if (!active || isComposing || metaKey || ctrlKey || shiftKey || altKey) return false;
      const step = { ArrowDown: 1, ArrowUp: -1 }[key];
      // A number may be a whole key already, and Enter after it is the end of a line.
      const meant = moved?.query === query || !/^\d+$/.test(query);
      if (step) setMoved({ query, index: (index + step + options.length) % options.length });
      else if (key === "Tab" || (key === "Enter" && meant)) pick(options[index]!);
      else return false;
      return true;
    },
  }));

  useEffect(() => {
    if (!active) return;
    const attributes = { "aria-autocomplete": "list", "aria-controls": id, "aria-activedescendant": active };
    for (const [name, value] of Object.entries(attributes)) view.contentDOM.setAttribute(name, value);
    return () => Object.keys(attributes).forEach((name) => view.contentDOM.removeAttribute(name));
  }, [view, id, active]);

  function cursorBox() {
    const { left = 0, top = 0, bottom = 0 } = view.coordsAtPos(Math.min(from, view.state.doc.length)) ?? {};
    return new DOMRect(left, top, 0, bottom - top);
  }
  const [anchor] = useState({ current: { getBoundingClientRect: cursorBox, contextElement: view.dom } });

  return (
    <Popover.Root open={options.length > 0} onOpenChange={onClose}>
      <Popover.Anchor virtualRef={anchor} />
      <Popover.Portal>
        <Popover.Content
          id={id}
          role="listbox"
          aria-label={kind === "issue" ? t.issues : t.people}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onOpenAutoFocus={(event) => event.preventDefault()}
          onCloseAutoFocus={(event) => event.preventDefault()}
          onMouseDown={(event) => event.preventDefault()}
          className="floating w-80 p-1"
        >
          {options.map((option, at) => (
            <button
              key={option.markdown}
              type="button"
              id={`${id}-${at}`}
              role="option"
              tabIndex={-1}
              aria-selected={at === index}
              onPointerMove={() => setMoved({ query, index: at })}
              onClick={() => pick(option)}
              className="menu-item w-full text-left aria-selected:bg-pressed"
            >
              {option.icon}
              <span className="max-w-48 shrink-0 truncate">{option.label}</span>
              <span className="truncate text-soft">{option.note}</span>
            </button>
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
