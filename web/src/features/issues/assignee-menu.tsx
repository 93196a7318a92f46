import { useState } from "react";

import type { Agent, Issue, StatusCategory, UpdateIssue } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useAvailability } from "@/features/agents/availability";
import { useAgents } from "@/features/agents/queries";
import { useSquads } from "@/features/squads/queries";
import { type Actor, ActorAvatar, ActorName } from "@/features/workspace/actor";
import { useDraft } from "@/lib/drafts";
import { isSubmit } from "@/lib/keys";
import { Button } from "@/ui/button";
import { Checkbox, Textarea } from "@/ui/form";
import { OptionList } from "@/ui/picker";

import { type Choice, noneFirst, useChoices } from "./choices";
import { t } from "./strings";
import { isClosed } from "./vocabulary";

/** Finds the agent that an assignee's work goes to: itself, or a squad's leader. */
export function useAgentOf(): (assignee?: string | null) => Agent | undefined {
  const [agents, squads] = [useAgents(), useSquads()];
  return (assignee) => {
    const agent = squads.find(({ id }) => id === assignee)?.leader_id ?? assignee;
    return agents.find(({ id }) => id === agent);
  };
}

/** Agents and squads, with why each cannot be chosen or will wait, and then people. */
function useAssigneeOptions(): Choice[] {
  const me = useMe();
  const agentOf = useAgentOf();
  const availability = useAvailability();
  return noneFirst(useChoices().assignee)
    .filter((choice) => !choice.retired)
    .map((choice) => {
      const agent = agentOf(choice.value);
      const { refusal, delay } = agent ? availability(agent) : {};
      const obstacle = refusal ?? delay;
      const note =
        agent && agent.id !== choice.value
          ? [t.ledBy(agent.name), obstacle].filter(Boolean).join(" · ")
          : obstacle;
      const label = choice.value === me.id ? `${choice.label} (${t.you})` : choice.label;
      return { ...choice, label, note, disabled: Boolean(refusal) };
    });
}

export const useWorkerOptions = () =>
  useAssigneeOptions().filter(({ change: { assignee_type: type } }) => type === "agent" || type === "squad");

export const useAgentOptions = () =>
  useWorkerOptions().flatMap((option) =>
    option.change.assignee_type === "agent" ? { ...option, group: undefined } : [],
  );

export function AssigneeMenu({ value, onPick }: { value?: string; onPick: (change: UpdateIssue) => void }) {
  const options = useAssigneeOptions();
  return (
    <OptionList
      label={t.change.assignee}
      options={options}
      value={value}
      onPick={(picked) => onPick(options.find((option) => option.value === picked)!.change)}
    />
  );
}

interface StartLineProps {
  agent: Agent;
  status: StatusCategory;
  held: boolean;
  /** One of its blockers is open. */
  blocked: boolean;
}

/** Says what assigning will do. */
export function StartLine({ agent, status, held, blocked }: StartLineProps) {
  const { delay } = useAvailability()(agent);
  if (held || isClosed(status)) return t.willNotStart(agent.name);
  if (status === "backlog") return t.startsAfterBacklog(agent.name);
  if (blocked) return t.startsAfterBlockers(agent.name);
  return delay ? t.willWait(agent.name, delay) : t.willStart(agent.name);
}

interface HandOffProps {
  issues: Issue[];
  assignee: Actor;
  /** The assignee, or its leader. */
  agent: Agent;
  /** Resolves to whether they were assigned. */
  onAssign: (handOff: Pick<UpdateIssue, "suppress_run" | "note">) => Promise<boolean>;
}

export function HandOff({ issues, assignee, agent, onAssign }: HandOffProps) {
  const [note, setNote] = useDraft<string>(`hand-off.${issues[0]!.id}`);
  const [held, setHeld] = useState(false);
  async function assign() {
    if (await onAssign({ suppress_run: held, note: note?.trim() ? note : undefined })) setNote(undefined);
  }
  const categories = issues.map((issue) => issue.status_category);
  const starting = categories.filter((category) => category !== "backlog" && !isClosed(category));
  const status = starting[0] ?? categories[0]!;
  const blocked = issues.every((issue) => issue.blocked_by.some(({ open }) => open));
  return (
    <div className="space-y-3 p-3">
      <div className="flex items-center gap-2 font-medium">
        <ActorAvatar {...assignee} />
        <ActorName {...assignee} />
      </div>
      <Textarea
        aria-label={t.handOffNote}
        placeholder={t.handOffPlaceholder}
        value={note ?? ""}
        onValue={(text) => setNote(text || undefined)}
        onKeyDown={(event) => isSubmit(event) && void assign()}
      />
      <p className="text-xs text-muted">
        {issues.length > 1 && starting.length > 0 && !held ? (
          t.willStartMany(agent.name, starting.length)
        ) : (
          <StartLine {...{ agent, status, held, blocked }} />
        )}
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
