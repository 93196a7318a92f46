import type { Squad, SquadSettings } from "@/api/schema";
import { useAgentOptions } from "@/features/issues/assignee-menu";
import { useDraft } from "@/lib/drafts";
import { Field, FieldPair, Form, Input, Textarea } from "@/ui/form";
import { Select } from "@/ui/picker";

import { t } from "./strings";

interface SquadFormProps {
  squad?: Squad;
  action: string;
  /** Given only what was changed. */
  submit: (changes: SquadSettings) => Promise<void>;
}

export function SquadForm({ squad, action, submit }: SquadFormProps) {
  const [draft, setDraft] = useDraft<SquadSettings>(`squad.${squad?.id ?? "new"}`);
  const bind = (field: "name" | "description" | "instructions" | "leader_id") => ({
    value: draft?.[field] ?? squad?.[field] ?? "",
    onValue: (value: string) => setDraft({ ...draft, [field]: value }),
  });
  const leader = bind("leader_id");
  return (
    <Form
      action={action}
      disabled={!draft || !leader.value}
      submit={() => submit(draft!).then(() => setDraft(undefined))}
    >
      <FieldPair>
        <Field label={t.name}>
          <Input required {...bind("name")} />
        </Field>
        <Field label={t.leader} hint={t.leaderHint}>
          <Select label={t.leader} options={useAgentOptions()} value={leader.value} onPick={leader.onValue} />
        </Field>
      </FieldPair>
      <Field label={t.description}>
        <Input {...bind("description")} />
      </Field>
      <Field label={t.instructions} hint={t.instructionsHint}>
        <Textarea placeholder={t.instructionsPlaceholder} {...bind("instructions")} />
      </Field>
    </Form>
  );
}
