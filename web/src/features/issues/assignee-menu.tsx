import { CircleUserRound } from "lucide-react";
import { useState } from "react";

import type { Agent, StatusCategory, UpdateIssue } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useAvailability } from "@/features/agents/availability";
import { useAgents } from "@/features/agents/queries";
import { useMembers } from "@/features/workspace/queries";
import { useDraft } from "@/lib/drafts";
import { isSubmit } from "@/lib/keys";
import { Avatar } from "@/ui/avatar";
import { Button } from "@/ui/button";
import { Checkbox, Textarea } from "@/ui/form";
import { type Option, OptionList } from "@/ui/picker";

import { t } from "./strings";

export type Assignment = Pick<UpdateIssue, "assignee_type" | "assignee_id" | "suppress_run">;

/** People, then agents with why each cannot be chosen or will wait. */
export function useAssigneeOptions(): Option[] {
  const me = useMe();
  const availability = useAvailability();
  const people = useMembers().map(({ user_id, name }) => ({
    value: user_id,
    label: user_id === me.id ? `${name} (${t.you})` : name,
    icon: <Avatar name={name} kind="person" />,
    group: t.people,
  }));
  const agents = useAgents().map((agent) => {
    const { refusal, delay } = availability(agent);
    const icon = <AgentAvatar id={agent.id} />;
    return {
      value: agent.id,
      label: agent.name,
      icon,
      group: t.agents,
      note: refusal ?? delay,
      disabled: Boolean(refusal),
    };
  });
  return [...agents, ...people];
}

interface AssigneeMenuProps {
  value?: string | null;
  onPick: (assignment: Assignment, agent?: Agent) => void;
}

export function AssigneeMenu({ value, onPick }: AssigneeMenuProps) {
  const agents = useAgents();
  const nobody = { value: "", label: t.unassigned, icon: <CircleUserRound className="size-5 text-muted" /> };
  function pick(id: string) {
    const agent = agents.find((candidate) => candidate.id === id);
    onPick({ assignee_type: id ? (agent ? "agent" : "member") : null, assignee_id: id || null }, agent);
  }
  return (
    <OptionList
      label={t.change.assignee}
      options={[nobody, ...useAssigneeOptions()]}
      value={value ?? ""}
      onPick={pick}
    />
  );
}

/** Says what assigning will do. */
export function StartLine({ agent, status, held }: { agent: Agent; status: StatusCategory; held: boolean }) {
  const { delay } = useAvailability()(agent);
  if (held || status === "done" || status === "cancelled") return t.willNotStart(agent.name);
  if (status === "backlog") return t.startsAfterBacklog(agent.name);
  return delay ? t.willWait(agent.name, delay) : t.willStart(agent.name);
}

interface HandOffProps {
  issueId: string;
  agent: Agent;
  status: StatusCategory;
  /** Resolves to whether the issue was assigned. */
  onAssign: (held: boolean, note?: string) => Promise<boolean>;
}

export function HandOff({ issueId, agent, status, onAssign }: HandOffProps) {
  const [note, setNote] = useDraft<string>(`hand-off.${issueId}`);
  const [held, setHeld] = useState(false);
  async function assign() {
    if (await onAssign(held, note?.trim() ? note : undefined)) setNote(undefined);
  }
  return (
    <div className="space-y-3 p-3">
      <div className="flex items-center gap-2 font-medium">
        <AgentAvatar id={agent.id} />
        {agent.name}
      </div>
      <Textarea
        aria-label={t.handOffNote}
        placeholder={t.handOffPlaceholder}
        value={note ?? ""}
        onValue={(text) => setNote(text || undefined)}
        onKeyDown={(event) => isSubmit(event) && void assign()}
      />
      <p className="text-xs text-muted">
        <StartLine {...{ agent, status, held }} />
      </p>
      <div className="flex items-center justify-between">
        <Checkbox label={t.dontStart} checked={held} onChange={setHeld} />
        <Button autoFocus variant="primary" onClick={() => void assign()}>
          {t.assign}
        </Button>
      </div>
    </div>
  );
}
