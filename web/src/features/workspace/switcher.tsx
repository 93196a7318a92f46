import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Check, ChevronsUpDown, LogOut, MailPlus, Plus, Users } from "lucide-react";
import { DropdownMenu as Menu } from "radix-ui";

import { openOverlay } from "@/app/overlay";
import { join, receivedInvitationsQuery, signOut, useMe } from "@/features/account/queries";
import { t as account } from "@/features/account/strings";
import { onDemand } from "@/lib/on-demand";
import { Avatar } from "@/ui/avatar";
import { toastError } from "@/ui/states";

import { useWorkspace, workspacesQuery } from "./queries";
import { t } from "./strings";

const NewWorkspace = onDemand(() => import("./new-workspace"), "NewWorkspace");

const ITEM = "menu-item data-highlighted:bg-pressed";
const LABEL = "truncate px-2 py-1.5 text-xs text-muted";

export function WorkspaceSwitcher() {
  const current = useWorkspace();
  const workspaces = useQuery(workspacesQuery).data;
  const me = useMe();
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger className="mt-1 flex h-9 items-center gap-2 rounded-md px-1.5 font-semibold hover:bg-hover">
        <Avatar name={current.name} kind="workspace" />
        <span className="truncate">{current.name}</span>
        <ChevronsUpDown className="size-3.5 text-muted" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Content align="start" sideOffset={4} className="floating w-64 p-1">
          <Menu.Label className={LABEL}>{t.workspaces}</Menu.Label>
          {workspaces?.map(({ id, name, slug }) => (
            <Menu.Item key={id} asChild className={ITEM}>
              <a href={`/${slug}/issues`}>
                <Avatar name={name} kind="workspace" />
                <span className="flex-1 truncate">{name}</span>
                {id === current.id && <Check />}
              </a>
            </Menu.Item>
          ))}
          <ReceivedInvitations />
          <Menu.Item
            className={ITEM}
            onSelect={() => openOverlay((close) => <NewWorkspace onClose={close} />)}
          >
            <Plus className="mx-0.5 text-muted" />
            {t.newWorkspace}
          </Menu.Item>
          <Menu.Separator className="-mx-1 my-1 border-t" />
          <Menu.Item asChild className={ITEM}>
            <Link to="/settings/{-$section}" params={{ section: "members" }}>
              <Users className="mx-0.5 text-muted" />
              {t.members}
            </Link>
          </Menu.Item>
          <Menu.Separator className="-mx-1 my-1 border-t" />
          <Menu.Label className={LABEL}>{me.email}</Menu.Label>
          <Menu.Item className={ITEM} onSelect={() => void signOut().catch(toastError)}>
            <LogOut className="mx-0.5 text-muted" />
            {account.signOut}
          </Menu.Item>
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  );
}

function ReceivedInvitations() {
  return useQuery(receivedInvitationsQuery).data?.map(({ id, workspace_name }) => (
    <Menu.Item key={id} className={ITEM} onSelect={() => void join({ id }).catch(toastError)}>
      <MailPlus className="mx-0.5 text-muted" />
      <span className="truncate">{account.join(workspace_name)}</span>
    </Menu.Item>
  ));
}
