import { useState } from "react";
import { toast } from "sonner";

import type { UpdateUser } from "@/api/schema";
import { updateMe, useMe } from "@/features/account/queries";
import { usePreferences } from "@/lib/preferences";
import { Field, FieldPair, Form, Input } from "@/ui/form";
import { Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./strings";

/** Each in its own language, so that it can be found from any other. */
const LANGUAGES = [
  { value: "en", label: "English" },
  { value: "zh-Hans", label: "简体中文" },
];

export function Profile() {
  const me = useMe();
  const theme = usePreferences((preferences) => preferences.theme);
  const [changes, setChanges] = useState<UpdateUser>();

  async function save() {
    await updateMe({ ...changes });
    setChanges(undefined);
    toast.success(ui.saved);
  }

  return (
    <>
      <Section title={t.sections.profile}>
        <Form action={ui.save} disabled={!changes} submit={save}>
          <FieldPair>
            <Field label={t.name}>
              <Input
                required
                value={changes?.name ?? me.name}
                onValue={(name) => setChanges({ ...changes, name })}
              />
            </Field>
            <Field label={t.email}>
              <Input
                required
                type="email"
                value={changes?.email ?? me.email}
                onValue={(email) => setChanges({ ...changes, email })}
              />
            </Field>
          </FieldPair>
        </Form>
      </Section>
      <Section title={t.appearance}>
        <FieldPair>
          <Field label={t.language}>
            <Select
              label={t.language}
              options={[{ value: "", label: t.browserLanguage }, ...LANGUAGES]}
              value={me.language ?? ""}
              onPick={(language) => void updateMe({ language }).catch(toastError)}
            />
          </Field>
          <Field label={t.theme}>
            <Select
              label={t.theme}
              options={(["system", "light", "dark"] as const).map((value) => ({
                value,
                label: t.themes[value],
              }))}
              value={theme}
              onPick={(picked) => usePreferences.setState({ theme: picked })}
            />
          </Field>
        </FieldPair>
      </Section>
    </>
  );
}
