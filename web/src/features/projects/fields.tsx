import { Monitor } from "lucide-react";

import type { CreateResource, ResourceRef, ResourceType, UpdateProject } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useMachines } from "@/features/machines/queries";
import { shellWord } from "@/lib/format";
import { CopyLine } from "@/ui/copy";
import { Field, FieldPair, Input, Textarea } from "@/ui/form";
import { Select } from "@/ui/picker";

import { t } from "./strings";

export type ProjectValues = Pick<UpdateProject, "title" | "description" | "setup_command" | "publish">;

interface FieldsProps<T> {
  values: T;
  onChange: (changes: Partial<T>) => void;
}

export function NameField({ values, onChange }: FieldsProps<ProjectValues>) {
  return (
    <Field label={t.title}>
      <Input required value={values.title ?? ""} onValue={(title) => onChange({ title })} />
    </Field>
  );
}

export function WorkFields({ values, onChange }: FieldsProps<ProjectValues>) {
  return (
    <>
      <Field label={t.description} hint={t.descriptionHint}>
        <Textarea
          value={values.description ?? ""}
          onValue={(text) => onChange({ description: text || null })}
        />
      </Field>
      <FieldPair>
        <Field label={t.setup} hint={t.setupHint}>
          <Input
            className="font-mono"
            spellCheck={false}
            placeholder="npm ci"
            value={values.setup_command ?? ""}
            onValue={(command) => onChange({ setup_command: command || null })}
          />
        </Field>
        <Field label={t.publish} hint={t.publishHint}>
          <Select
            label={t.publish}
            options={(["on_request", "after_run"] as const).map((value) => ({
              value,
              label: t.publishing[value],
            }))}
            value={values.publish ?? "on_request"}
            onPick={(publish) => onChange({ publish })}
          />
        </Field>
      </FieldPair>
    </>
  );
}

const isPath = (location: string) => /^\s*(\/|\\\\|[a-z]:[\\/])/i.test(location);

/** What the fields hold, as the server takes it. A path with a mode is a local directory. */
export function newResource({ url: typed, ref, daemon_id, execution_mode }: ResourceRef): CreateResource {
  const url = typed.trim();
  if (execution_mode && isPath(url)) {
    return {
      resource_type: "local_directory",
      resource_ref: { url: "", local_path: url, daemon_id, execution_mode },
    };
  }
  const resource_ref = { url, ref: ref?.trim() || undefined, daemon_id: isPath(url) ? daemon_id : undefined };
  return { resource_type: "github_repo", resource_ref };
}

/** `linked` is the type of what is being edited, which cannot change. */
export function RepositoryFields({
  values,
  linked,
  onChange,
}: FieldsProps<ResourceRef> & { linked?: ResourceType }) {
  const mode = (isPath(values.url) && values.execution_mode) || "repository";
  const modes = (["repository", "worktree", "in_place"] as const).filter(
    (value) => !linked || (linked === "github_repo") === (value === "repository"),
  );
  const me = useMe();
  const mine = useMachines().filter(({ owner_id }) => owner_id === me.id);
  return (
    <>
      <Field
        label={t.location}
        hint={
          values.url ? /^\s*[~.]/.test(values.url) && t.absolutePath : `${t.absolutePath} ${t.locationHint}`
        }
      >
        <Input
          className="font-mono"
          spellCheck={false}
          placeholder="git@example.com:team/shop.git"
          value={values.url}
          onValue={(url) => onChange({ url })}
        />
      </Field>
      {isPath(values.url) && modes.length > 1 && (
        <Field label={t.mode} hint={t.modes[mode].note}>
          <Select
            label={t.mode}
            options={modes.map((value) => ({ value, ...t.modes[value] }))}
            value={mode}
            onPick={(picked) => onChange({ execution_mode: picked === "repository" ? undefined : picked })}
          />
        </Field>
      )}
      {mode !== "repository" && (
        <div className="space-y-1.5">
          <p className="text-soft">{t.allowFirst}</p>
          <CopyLine text={`muster daemon allow ${shellWord(values.url.trim())}`} />
        </div>
      )}
      {values.url && (
        <FieldPair>
          {mode === "repository" && (
            <Field label={t.base}>
              <Input
                placeholder={t.basePlaceholder}
                value={values.ref ?? ""}
                onValue={(ref) => onChange({ ref })}
              />
            </Field>
          )}
          {isPath(values.url) && (
            <Field label={t.machine}>
              <Select
                label={t.machine}
                options={mine.map(({ daemon_id, name }) => ({
                  value: daemon_id,
                  label: name,
                  icon: <Monitor className="text-muted" />,
                }))}
                value={values.daemon_id ?? (mine.length === 1 ? mine[0]?.daemon_id : undefined)}
                onPick={(daemon_id) => onChange({ daemon_id })}
              />
            </Field>
          )}
        </FieldPair>
      )}
    </>
  );
}
