import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Machine, Profile, ProfileSettings } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { openOverlay } from "@/app/overlay";
import { ArgumentsInput, withoutBlanks } from "@/features/agents/arguments";
import { useIsAdmin } from "@/features/workspace/queries";
import { shellWord } from "@/lib/format";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { Confirm, Dialog } from "@/ui/dialog";
import { Checkbox, Field, FieldPair, Form, Input } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Badge, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./page-strings";
import { profilesQuery, useRuntimes } from "./queries";

const PROFILE = "/api/workspaces/{id}/runtime-profiles/{profile_id}";
const at = ({ workspace_id, id }: Profile) => ({ params: { path: { id: workspace_id, profile_id: id } } });
const edit = (profile?: Profile) => openOverlay((close) => <Editor profile={profile} onClose={close} />);

export function Profiles() {
  const isAdmin = useIsAdmin();
  const add = isAdmin && (
    <Button onClick={() => edit()}>
      <Plus />
      {t.newProfile}
    </Button>
  );
  return (
    <Section title={t.profiles} hint={t.profilesHint} action={add}>
      <Loaded query={useQuery(profilesQuery)}>
        {({ runtime_profiles: profiles }) => (
          <RowGroup>
            {profiles.length === 0 && <p className="px-4 py-3 text-muted">{t.noProfiles}</p>}
            {profiles.map((profile) => (
              <ProfileRow key={profile.id} profile={profile} canManage={isAdmin} />
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

/** What the machine's owner has yet to agree to. */
export function UnacceptedProfiles({ machine }: { machine: Machine }) {
  const profiles = useQuery(profilesQuery).data?.runtime_profiles ?? [];
  return profiles
    .filter(({ id }) => machine.unaccepted_profiles.includes(id))
    .map(({ id, display_name }) => (
      <div key={id} className="space-y-2 p-4">
        <p className="text-soft">{t.unaccepted(display_name)}</p>
        <CopyLine text={`muster daemon accept ${shellWord(display_name)}`} />
      </div>
    ));
}

function ProfileRow({ profile, canManage }: { profile: Profile; canManage: boolean }) {
  const offered = useRuntimes().filter(
    ({ profile_id, status }) => profile_id === profile.id && status === "online",
  );
  const askToDelete = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion(profile.display_name)}
        consequence={t.deleteProfileConsequence}
        run={() => write(api.DELETE(PROFILE, at(profile)))}
        onClose={close}
      />
    ));
  return (
    <div
      role="group"
      aria-label={profile.display_name}
      className="flex items-center gap-3 border-b px-4 py-2.5"
    >
      <div className="min-w-0 flex-1">
        <p className="truncate">
          <span className="mr-2 font-medium">{profile.display_name}</span>
          <span className="text-muted">{profile.description}</span>
        </p>
        <p className="font-mono text-xs wrap-anywhere text-soft">
          {[profile.command_name, ...profile.fixed_args].join(" ")}
        </p>
      </div>
      <Badge>{profile.enabled ? t.onMachines(offered.length) : t.disabled}</Badge>
      {canManage && (
        <Menu>
          <MenuItem icon={Pencil} onSelect={() => edit(profile)}>
            {ui.edit}
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={askToDelete}>
            {ui.delete}
          </MenuItem>
        </Menu>
      )}
    </div>
  );
}

function Editor({ profile, onClose }: { profile?: Profile; onClose: () => void }) {
  const families = useQuery(profilesQuery).data?.protocol_families ?? [];
  const [changes, setChanges] = useState<ProfileSettings>(profile ? {} : { protocol_family: "acp" });
  const once = useIdempotency();
  const values = { ...profile, ...changes };
  const set = (more: ProfileSettings) => setChanges({ ...changes, ...more });
  const text = (field: "display_name" | "command_name" | "description") => ({
    value: values[field] ?? "",
    onValue: (value: string) => set({ [field]: value }),
  });
  async function save() {
    await once(
      { ...changes, fixed_args: changes.fixed_args && withoutBlanks(changes.fixed_args) },
      (request) =>
        profile
          ? write(api.PATCH(PROFILE, { ...at(profile), body: request.body }))
          : write(
              api.POST("/api/workspaces/{id}/runtime-profiles", {
                ...byId(currentWorkspace().id),
                ...request,
              }),
            ),
    );
    onClose();
  }
  return (
    <Dialog title={profile ? t.editProfile : t.newProfile} onClose={onClose}>
      <Form action={ui.save} submit={save}>
        <FieldPair>
          <Field label={t.name}>
            <Input required {...text("display_name")} />
          </Field>
          <Field label={t.family}>
            <Select
              label={t.family}
              disabled={Boolean(profile)}
              options={families.map((value) => ({
                value,
                label: t.families[value] ?? value,
                group: t.families[value] ? undefined : t.likeCli,
              }))}
              value={values.protocol_family ?? undefined}
              onPick={(protocol_family) => set({ protocol_family })}
            />
          </Field>
        </FieldPair>
        <Field label={t.command} hint={t.commandHint}>
          <Input required {...text("command_name")} />
        </Field>
        <Field label={t.args} hint={t.argsHint}>
          <ArgumentsInput value={values.fixed_args ?? []} onChange={(fixed_args) => set({ fixed_args })} />
        </Field>
        <Field label={t.description}>
          <Input {...text("description")} />
        </Field>
        <Checkbox
          label={t.enabled}
          checked={values.enabled ?? true}
          onChange={(enabled) => set({ enabled })}
        />
      </Form>
    </Dialog>
  );
}
