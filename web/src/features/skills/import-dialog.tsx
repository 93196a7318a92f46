import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { ApiError, api } from "@/api/client";
import { write } from "@/api/live";
import type { ImportOutcome, ImportSkill } from "@/api/schema";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { OptionList } from "@/ui/picker";
import { Callout, ErrorNote } from "@/ui/states";

import { FromAddress, FromCatalogue, FromMachine, FromUpload, type Wanted } from "./import-sources";
import { t } from "./strings";

const SOURCES = [
  { name: "address", Source: FromAddress },
  { name: "upload", Source: FromUpload },
  { name: "catalogue", Source: FromCatalogue },
  { name: "machine", Source: FromMachine },
] as const;

export function ImportDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [source, setSource] = useState<(typeof SOURCES)[number]>(SOURCES[0]);
  const attempt = useMutation({
    mutationFn: (wanted: Wanted) => write(api.POST("/api/skills/import", { body: requestFor(wanted) })),
    onSuccess: ({ skill }) => skill && navigate({ to: "/skills/$id", params: { id: skill.id } }),
  });
  return (
    <Dialog title={t.importTitle} onClose={onClose}>
      <div className="space-y-4">
        <div className="flex flex-wrap gap-1.5">
          {SOURCES.map((other) => (
            <Button
              key={other.name}
              variant="pill"
              aria-pressed={other === source}
              disabled={attempt.isPending}
              onClick={() => {
                setSource(other);
                attempt.reset();
              }}
            >
              {t.sources[other.name]}
            </Button>
          ))}
        </div>
        <source.Source
          onImport={attempt.mutate}
          pending={attempt.isPending ? attempt.variables : undefined}
        />
        {attempt.error && (
          <Obstacle
            error={attempt.error}
            retry={(more) => attempt.mutate({ ...attempt.variables, ...more })}
          />
        )}
        <p className="text-xs text-muted">{t.importCaution}</p>
      </div>
    </Dialog>
  );
}

function requestFor({ archive, ...fields }: Wanted): ImportSkill {
  if (!archive) return fields;
  const form = new FormData();
  form.set("file", archive);
  for (const [name, value] of Object.entries(fields)) form.set(name, String(value));
  // The route takes a form as well, which the schema has no type for.
  return form as ImportSkill;
}

/** A refusal, with the ways round it. */
function Obstacle({ error, retry }: { error: Error; retry: (more: ImportSkill) => void }) {
  const { choices, existing_skill: existing } =
    error instanceof ApiError ? (error.body as Partial<ImportOutcome>) : {};
  if (choices)
    return (
      <div className="space-y-2">
        <p className="font-medium">{t.several(choices.length)}</p>
        <div className="card">
          <OptionList
            label={t.chooseSkill}
            options={choices.map((folder) => ({ value: folder, label: folder }))}
            onPick={(skill) => retry({ skill })}
          />
        </div>
      </div>
    );
  if (!existing) return <ErrorNote error={error} />;
  return (
    <div role="alert">
      <Callout tone="warning" title={t.nameTaken(existing.name)}>
        <p>{existing.can_overwrite ? t.overwriteHint : t.readOnly}</p>
        <div className="flex gap-2 text-ink">
          {existing.can_overwrite && (
            <Button onClick={() => retry({ on_conflict: "overwrite" })}>{t.overwrite}</Button>
          )}
          <Button onClick={() => retry({ on_conflict: "rename" })}>{t.keepBoth}</Button>
        </div>
      </Callout>
    </div>
  );
}
