import { useQuery } from "@tanstack/react-query";
import { ChevronDown, UserMinus, UserPlus } from "lucide-react";

import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Member } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useMe } from "@/features/account/queries";
import { membersQuery, useIsAdmin, useRole } from "@/features/workspace/queries";
import { Avatar } from "@/ui/avatar";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Picker } from "@/ui/picker";
import { Badge, Loaded, toastError } from "@/ui/states";

import { Invitations, openInvite } from "./invitations";
import { mayManage, roleOptions } from "./roles";
import { t } from "./strings";

export function Members() {
  const isAdmin = useIsAdmin();
  const invite = isAdmin && (
    <Button onClick={() => openInvite()}>
      <UserPlus />
      {t.invite}
    </Button>
  );
  return (
    <>
      <Section title={t.members} hint={t.membersHint} action={invite}>
        <Loaded query={useQuery(membersQuery)}>
          {(members) => (
            <RowGroup>
              {members.map((member) => (
                <MemberRow key={member.id} member={member} />
              ))}
            </RowGroup>
          )}
        </Loaded>
      </Section>
      {isAdmin && <Invitations />}
    </>
  );
}

function MemberRow({ member: { id, workspace_id, user_id, name, email, role } }: { member: Member }) {
  const mine = useRole();
  const isMe = useMe().id === user_id;
  const route = "/api/workspaces/{id}/members/{member_id}";
  const params = { path: { id: workspace_id, member_id: id } };
  const remove = () =>
    openOverlay((close) => (
      <Confirm
        action={t.remove}
        question={t.removeQuestion(name)}
        consequence={t.removeConsequence}
        run={() => write(api.DELETE(route, { params }))}
        onClose={close}
      />
    ));
  return (
    <div className="list-row">
      <Avatar name={name} kind="person" size="md" />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2">
          <span className="truncate font-medium">{name}</span>
          {isMe && <Badge>{t.you}</Badge>}
        </p>
        <p className="truncate text-xs text-muted">{email}</p>
      </div>
      {mayManage(mine, role) ? (
        <Picker
          label={t.role}
          options={roleOptions(mine)}
          value={role}
          onPick={(picked) =>
            void write(api.PATCH(route, { params, body: { role: picked } })).catch(toastError)
          }
          trigger={
            <Button variant="ghost" aria-label={`${t.roleOf(name)}: ${t.roles[role]}`}>
              {t.roles[role]}
              <ChevronDown className="size-3.5" />
            </Button>
          }
        />
      ) : (
        <span className="px-2 text-soft">{t.roles[role]}</span>
      )}
      {mayManage(mine, "member") && (
        <div className="-ml-2 w-7 shrink-0">
          {mayManage(mine, role) && !isMe && (
            <Menu label={t.actionsFor(name)}>
              <MenuItem danger icon={UserMinus} onSelect={remove}>
                {t.remove}
              </MenuItem>
            </Menu>
          )}
        </div>
      )}
    </div>
  );
}
