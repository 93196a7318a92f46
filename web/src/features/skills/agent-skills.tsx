import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { BookOpen, Plus, X } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { AgentSkill } from "@/api/schema";
import { t as app } from "@/app/strings";
import { useAgent } from "@/features/agents/queries";
import { Button, IconButton } from "@/ui/button";
import { SavedCheckbox } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Picker } from "@/ui/picker";
import { Badge, toastError } from "@/ui/states";

import { skillsQuery } from "./queries";
import { t } from "./strings";

export function attach(agent: string, skill: string) {
  write(api.POST("/api/agents/{id}/skills/add", { ...byId(agent), body: { skill_ids: [skill] } })).catch(
    toastError,
  );
}

interface AgentSkillsProps {
  agentId: string;
  canManage: boolean;
}

export function AgentSkills({ agentId, canManage }: AgentSkillsProps) {
  const attached = useAgent(agentId)?.skills ?? [];
  const others = (useQuery(skillsQuery).data ?? []).filter(
    ({ id }) => !attached.some((skill) => skill.id === id),
  );
  const add = canManage && others.length > 0 && (
    <Picker
      label={t.addSkill}
      options={others.map(({ id, name }) => ({ value: id, label: name }))}
      onPick={(skill) => attach(agentId, skill)}
      trigger={
        <Button>
          <Plus />
          {t.addSkill}
        </Button>
      }
    />
  );
  return (
    <Section title={app.pages.skills} hint={t.agentHint} action={add}>
      {attached.length === 0 ? (
        <p className="text-muted">
          {t.agentHasNone}{" "}
          <Link to="/skills" className="text-link-inline">
            {t.browse}
          </Link>
        </p>
      ) : (
        <RowGroup>
          {attached.map((skill) => (
            <Row key={skill.id} skill={skill} agentId={agentId} canManage={canManage} />
          ))}
        </RowGroup>
      )}
    </Section>
  );
}

function Row({ skill, agentId, canManage }: AgentSkillsProps & { skill: AgentSkill }) {
  const params = { path: { id: agentId, skill_id: skill.id } };
  const enable = (enabled: boolean) =>
    write(api.PUT("/api/agents/{id}/skills/{skill_id}/enabled", { params, body: { enabled } }));
  const detach = () => write(api.DELETE("/api/agents/{id}/skills/{skill_id}", { params })).catch(toastError);
  return (
    <div className="list-row">
      <BookOpen className="text-muted" />
      <Link to="/skills/$id" params={{ id: skill.id }} className="min-w-0 flex-1">
        <span className="block truncate font-medium">{skill.name}</span>
        <span className="block truncate text-xs text-muted">{skill.description}</span>
      </Link>
      {canManage ? (
        <>
          <SavedCheckbox label={t.enabled} checked={skill.enabled} save={enable} />
          <IconButton icon={X} label={t.detach(skill.name)} onClick={detach} />
        </>
      ) : (
        !skill.enabled && <Badge>{t.disabled}</Badge>
      )}
    </div>
  );
}
