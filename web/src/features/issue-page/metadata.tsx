import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Issue } from "@/api/schema";
import { editIssues } from "@/features/issues/edits";
import { Button, IconButton } from "@/ui/button";
import { Field, Form, Input } from "@/ui/form";
import { Popover } from "@/ui/picker";
import { t as ui } from "@/ui/strings";

import { RailSection } from "./rail-section";
import { t } from "./strings";

/** The keys and values that scripts and agents keep on an issue. */
export function Metadata({ issue }: { issue: Issue }) {
  const entries = Object.entries(issue.metadata).toSorted(([a], [b]) => a.localeCompare(b));
  const add = (
    <Editor issue={issue}>
      <IconButton icon={Plus} label={t.addMetadata} className="*:size-3.5!" />
    </Editor>
  );
  return (
    <RailSection title={t.metadata} action={add}>
      {entries.map(([name, value]) => (
        <Editor key={name} issue={issue} name={name}>
          <Button variant="ghost" title={String(value)} className="h-7! w-full justify-between gap-3!">
            <span className="max-w-[55%] shrink-0 truncate font-mono text-xs">{name}</span>
            <span className="truncate text-ink">{String(value)}</span>
          </Button>
        </Editor>
      ))}
    </RailSection>
  );
}

interface EntryProps {
  issue: Issue;
  /** Absent for a new entry. */
  name?: string;
}

function Editor({ children, ...entry }: EntryProps & { children: ReactNode }) {
  return (
    <Popover label={entry.name ?? t.addMetadata} trigger={children}>
      {(close) => <EntryForm {...entry} onDone={close} />}
    </Popover>
  );
}

/** A number or a boolean where it reads back as it was typed, so that `007` and `1.10` stay text. */
function typed(text: string) {
  return (
    [true, false, Number(text)].find((value) => String(value) === text && Number.isFinite(+value)) ?? text
  );
}

function EntryForm({ issue, name, onDone }: EntryProps & { onDone: () => void }) {
  const held = name === undefined ? undefined : issue.metadata[name];
  const [key, setKey] = useState(name ?? "");
  const [text, setText] = useState(String(held ?? ""));

  async function save() {
    // A script that stored text expects to read text.
    const metadata = { [key.trim()]: typeof held === "string" ? text : typed(text) };
    await write(api.PUT("/api/issues/{id}", { ...byId(issue.id), body: { metadata } }));
    onDone();
  }
  return (
    <div className="relative p-3">
      <Form action={ui.save} submit={save} disabled={!key.trim()}>
        {name === undefined && (
          <Field label={t.key}>
            <Input value={key} onValue={setKey} className="font-mono text-xs/5" />
          </Field>
        )}
        <Field label={name ?? t.value}>
          <Input value={text} onValue={setText} />
        </Field>
      </Form>
      {name !== undefined && (
        <Button
          variant="ghost"
          className="absolute bottom-3"
          onClick={() => {
            onDone();
            void editIssues([issue], { metadata: { [name]: null } });
          }}
        >
          {t.remove}
        </Button>
      )}
    </div>
  );
}
