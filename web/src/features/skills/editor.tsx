import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";

import { queryClient } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Skill } from "@/api/schema";
import { useDraft } from "@/lib/drafts";
import { isSubmit } from "@/lib/keys";
import { Button } from "@/ui/button";
import { ConfirmButton } from "@/ui/dialog";
import { Field, Input, Textarea } from "@/ui/form";
import { Callout, ErrorNote } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { type Draft, settingsOf } from "./draft";
import { Files } from "./files";
import { skillQuery } from "./queries";
import { t } from "./strings";

export function Editor({ skill }: { skill: Skill }) {
  const [saved, setDraft] = useDraft<Draft>(`skill.${skill.id}`);
  const draft = saved ?? { version: skill.version };
  const save = useMutation({
    async mutationFn() {
      const body = { ...settingsOf(skill.files, draft), expected_version: skill.version };
      const { version } = await write(api.PUT("/api/skills/{id}", { ...byId(skill.id), body }));
      // Dropping the draft any sooner would show the old text for a moment.
      await queryClient.refetchQueries({ queryKey: skillQuery(skill.id).queryKey, exact: true });
      const sent = JSON.stringify(draft);
      setDraft((now) => (!now || JSON.stringify(now) === sent ? undefined : { ...now, version }));
      toast.success(t.savedAs(version));
    },
  });

  return (
    // oxlint-disable-next-line jsx-a11y/no-static-element-interactions -- The keys come from the fields inside.
    <div
      className="space-y-4"
      onKeyDownCapture={(event) => {
        if (!isSubmit(event) && !(event.key === "s" && (event.metaKey || event.ctrlKey))) return;
        event.preventDefault();
        event.stopPropagation();
        if (saved && !save.isPending) save.mutate();
      }}
    >
      {!skill.can_edit && <Callout tone="neutral" title={t.readOnly} />}
      <div className="grid items-start gap-4 md:grid-cols-[15rem_1fr]">
        <Field label={t.name}>
          <Input
            disabled={!skill.can_edit}
            value={draft.name ?? skill.name}
            onValue={(name) => setDraft({ ...draft, name })}
          />
        </Field>
        <Field label={t.description} hint={t.descriptionHint}>
          <Textarea
            className="min-h-0!"
            disabled={!skill.can_edit}
            value={draft.description ?? skill.description}
            onValue={(description) => setDraft({ ...draft, description })}
          />
        </Field>
      </div>
      <Files skill={skill} draft={draft} onChange={setDraft} />
      {saved && (
        <div className="floating sticky bottom-4 z-10! space-y-3 p-3">
          {saved.version !== skill.version && !save.isPending && (
            <Callout tone="warning" title={t.overtaken(skill.version)} />
          )}
          <ErrorNote error={save.error} />
          <div className="flex items-center gap-2">
            <span className="mr-auto pl-1 text-soft">{t.unsaved}</span>
            <ConfirmButton
              action={t.discard}
              question={t.discardQuestion}
              consequence={t.discardConsequence}
              run={async () => {
                save.reset();
                setDraft(undefined);
              }}
            />
            <Button variant="primary" busy={save.isPending} onClick={() => save.mutate()}>
              {ui.save}
            </Button>
          </div>
        </div>
      )}
    </div>
  );
}
