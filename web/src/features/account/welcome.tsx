import { useQuery } from "@tanstack/react-query";

import { WorkspaceForm } from "@/features/workspace/new-workspace";
import { Avatar } from "@/ui/avatar";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";

import { t } from "./entrance-strings";
import { Gate, WIDE } from "./gate";
import { join, receivedInvitationsQuery, signOut, useMe } from "./queries";
import { t as account } from "./strings";

/** For someone who is in no workspace. */
export function Welcome() {
  const invitations = useQuery(receivedInvitationsQuery).data;
  return (
    <Gate title={t.noWorkspace} hint={t.noWorkspaceHint(useMe().email)}>
      {invitations?.map(({ id, workspace_name, inviter_name }) => (
        <div key={id} className="flex items-center gap-3 rounded-lg border p-2.5">
          <Avatar name={workspace_name} kind="workspace" size="md" />
          <div className="min-w-0 flex-1">
            <p className="truncate font-medium">{workspace_name}</p>
            <p className="truncate text-xs text-muted">{t.from(inviter_name)}</p>
          </div>
          <Button
            aria-label={account.join(workspace_name)}
            onClick={() => void join({ id }).catch(toastError)}
          >
            {t.join}
          </Button>
        </div>
      ))}
      <WorkspaceForm />
      <Button variant="ghost" className={WIDE} onClick={() => void signOut().catch(toastError)}>
        {account.signOut}
      </Button>
    </Gate>
  );
}
