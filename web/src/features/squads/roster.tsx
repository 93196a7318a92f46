import { useQuery } from "@tanstack/react-query";
import { Plus, TriangleAlert, X } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Squad, SquadMember } from "@/api/schema";
import { AgentHoverCard } from "@/features/agents/hover-card";
import { useChoices } from "@/features/issues/choices";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { useAtOnce } from "@/ui/at-once";
import { Button, IconButton } from "@/ui/button";
import { RowGroup, Section } from "@/ui/page";
import { Picker, Popover } from "@/ui/picker";
import { Sentence } from "@/ui/sentence";
import { Badge, Loaded, toastError } from "@/ui/states";
import { ValueForm } from "@/ui/value-form";

import { rosterQuery } from "./queries";
import { t } from "./strings";

/** What the server calls a member who was given none. */
const NO_ROLE = "member";

interface RosterProps {
  squad: Squad;
  editable: boolean;
}

const change = (squad: Squad, call: Promise<{ data?: unknown }>) =>
  write(call).then(() => reread(rosterQuery(squad.id)));

export function Roster({ squad, editable }: RosterProps) {
  const query = useQuery(rosterQuery(squad.id));
  const options = useChoices().assignee.filter(
    ({ value, retired, change: { assignee_type: type } }) =>
      type && type !== "squad" && !retired && !query.data?.some(({ member_id }) => member_id === value),
  );
  function add(member_id: string) {
    const member_type = options.find(({ value }) => value === member_id)!.change.assignee_type!;
    const call = api.POST("/api/squads/{id}/members", {
      ...byId(squad.id),
      body: { member_type, member_id },
    });
    change(squad, call).catch(toastError);
  }
  const picker = editable && (
    <Picker
      label={t.addMember}
      options={options}
      onPick={add}
      trigger={
        <Button>
          <Plus />
          {t.addMember}
        </Button>
      }
    />
  );
  const leads = ({ member_id }: SquadMember) => Number(member_id === squad.leader_id);
  return (
    <Section title={t.members} hint={t.membersHint} action={picker}>
      <Loaded query={query}>
        {(members) => (
          <RowGroup>
            {members
              .toSorted((a, b) => leads(b) - leads(a))
              .map((member) => (
                <Member key={member.id} {...{ squad, editable, member }} />
              ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function Member({ squad, editable, member }: RosterProps & { member: SquadMember }) {
  const { member_type, member_id, warning } = member;
  const name = useActorNames()({ type: member_type, id: member_id });
  const request = (more = {}) => ({ ...byId(squad.id), body: { member_type, member_id, ...more } });
  const [role, setRole] = useAtOnce(member.role === NO_ROLE ? "" : member.role, (role) =>
    change(squad, api.PATCH("/api/squads/{id}/members/role", request({ role: role || NO_ROLE }))),
  );
  const remove = () => change(squad, api.DELETE("/api/squads/{id}/members", request())).catch(toastError);
  return (
    <div role="group" aria-label={name} className="border-b py-2 pr-2 pl-4">
      <div className="flex min-h-7.5 items-center gap-3">
        {member_type === "agent" ? (
          <AgentHoverCard id={member_id} size="md" />
        ) : (
          <ActorAvatar type={member_type} id={member_id} size="md" />
        )}
        <span className="w-24 shrink-0 truncate font-medium md:w-40">{name}</span>
        {member_id === squad.leader_id ? (
          <span className="flex pl-2">
            <Badge tone="accent">{t.leader}</Badge>
          </span>
        ) : editable ? (
          <>
            <Popover
              label={t.role}
              trigger={
                <Button variant="ghost" className="mr-auto min-w-0 shrink!">
                  <span className="sr-only">{t.role}: </span>
                  <span className={role ? "truncate" : "text-muted"}>{role || t.addRole}</span>
                </Button>
              }
            >
              {(close) => (
                <ValueForm
                  label={t.rolePlaceholder}
                  value={role}
                  onSave={(typed) => {
                    close();
                    setRole(typed);
                  }}
                />
              )}
            </Popover>
            <IconButton icon={X} label={t.remove(name)} onClick={remove} />
          </>
        ) : (
          <span className="truncate pl-2 text-soft">{role}</span>
        )}
      </div>
      {warning && (
        <p className="mt-0.5 flex gap-1.5 pl-10 text-xs text-warning">
          <TriangleAlert className="mt-px size-3.5" />
          <span className="min-w-0 wrap-anywhere">
            <Sentence>{warning}</Sentence>
          </span>
        </p>
      )}
    </div>
  );
}
