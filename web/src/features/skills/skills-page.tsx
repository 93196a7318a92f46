import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { BookOpen, Download, Plus } from "lucide-react";

import { api } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { SkillSummary } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { FilteredRows } from "@/ui/filtered-rows";
import { Field, Form, Input, Textarea } from "@/ui/form";
import { Page } from "@/ui/page";
import { Badge, Empty, Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { ImportDialog } from "./import-dialog";
import { skillsQuery } from "./queries";
import { t } from "./strings";

const MAX_AVATARS = 4;

export function SkillsPage() {
  const actions = (
    <>
      <Button onClick={() => openOverlay((close) => <ImportDialog onClose={close} />)}>
        <Download />
        {t.import}
      </Button>
      <Button variant="primary" onClick={() => openOverlay((close) => <NewSkill onClose={close} />)}>
        <Plus />
        {t.newSkill}
      </Button>
    </>
  );
  return (
    <Page title={app.pages.skills} actions={actions}>
      <Loaded query={useQuery(skillsQuery)}>
        {(skills) =>
          skills.length === 0 ? (
            <Empty icon={BookOpen} title={t.none} hint={t.noneHint}>
              {actions}
            </Empty>
          ) : (
            <FilteredRows label={t.filter} items={skills}>
              {(skill) => <SkillRow key={skill.id} skill={skill} />}
            </FilteredRows>
          )
        }
      </Loaded>
    </Page>
  );
}

function SkillRow({
  skill: { id, name, description, version, source, used_by, updated_at },
}: {
  skill: SkillSummary;
}) {
  return (
    <Link to="/skills/$id" params={{ id }} className="list-row h-14">
      <span className="grid size-7 shrink-0 place-items-center rounded-md bg-hover">
        <BookOpen className="text-soft" />
      </span>
      <span className="min-w-0 flex-1">
        <span className="flex items-center gap-2">
          <span className="truncate font-medium">{name}</span>
          <span className="text-xs text-muted tabular-nums">{t.versionShort(version)}</span>
          {source && <Badge>{t.imported}</Badge>}
        </span>
        <span className="block truncate text-xs text-muted">{description || t.noDescription}</span>
      </span>
      <span className="flex shrink-0 gap-1 max-md:hidden">
        {used_by.slice(0, MAX_AVATARS).map((agent) => (
          <AgentAvatar key={agent.id} id={agent.id} />
        ))}
      </span>
      <span className="shrink-0 text-xs text-muted md:w-16">{t.agentCount(used_by.length)}</span>
      <span className="w-20 text-right max-md:hidden">
        <Ago instant={updated_at} />
      </span>
    </Link>
  );
}

function NewSkill({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const once = useIdempotency();
  const [draft = { name: "", description: "" }, setDraft] = useDraft<{ name: string; description: string }>(
    "skill.new",
  );

  async function create() {
    const { id } = await once(draft, (request) => write(api.POST("/api/skills", request)));
    setDraft(undefined);
    await navigate({ to: "/skills/$id", params: { id } });
  }

  return (
    <Dialog title={t.newSkill} onClose={onClose}>
      <Form action={t.create} disabled={!draft.name.trim()} submit={create}>
        <Field label={t.name}>
          <Input
            autoFocus
            placeholder={t.nameExample}
            value={draft.name}
            onValue={(name) => setDraft({ ...draft, name })}
          />
        </Field>
        <Field label={t.description} hint={t.descriptionHint}>
          <Textarea
            value={draft.description}
            onValue={(description) => setDraft({ ...draft, description })}
          />
        </Field>
      </Form>
    </Dialog>
  );
}
