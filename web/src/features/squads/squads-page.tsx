import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Plus, Users } from "lucide-react";

import { reread } from "@/api/cache";
import { api } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Squad, SquadSettings } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Page } from "@/ui/page";
import { Badge, Empty, Loaded } from "@/ui/states";

import { squadsQuery } from "./queries";
import { SquadForm } from "./squad-form";
import { t } from "./strings";

const archivedLast = (a: Squad, b: Squad) => Number(Boolean(a.archived_at)) - Number(Boolean(b.archived_at));

export function SquadsPage() {
  const add = (
    <Button variant="primary" onClick={() => openOverlay((close) => <NewSquad onClose={close} />)}>
      <Plus />
      {t.newSquad}
    </Button>
  );
  return (
    <Page title={app.pages.squads} actions={add}>
      <Loaded query={useQuery(squadsQuery)}>
        {(squads) =>
          squads.length === 0 ? (
            <Empty icon={Users} title={t.none} hint={t.noneHint}>
              {add}
            </Empty>
          ) : (
            squads.toSorted(archivedLast).map((squad) => <SquadRow key={squad.id} squad={squad} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function SquadRow({ squad }: { squad: Squad }) {
  return (
    <Link to="/squads/$id" params={{ id: squad.id }} className="list-row h-14 shrink-0">
      <ActorAvatar type="squad" id={squad.id} size="md" />
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{squad.name}</span>
        <span className="block truncate text-xs text-muted">{squad.description}</span>
      </span>
      <span className="w-52 truncate text-soft max-md:hidden">
        <span className="text-muted">{t.ledBy}</span> <ActorName type="agent" id={squad.leader_id} />
      </span>
      <span className="flex shrink-0 items-center justify-end gap-1 md:w-44">
        {squad.archived_at ? (
          <Badge>{t.archived}</Badge>
        ) : (
          <>
            {squad.member_preview.map(({ id, member_type, member_id }) => (
              <ActorAvatar key={id} type={member_type} id={member_id} />
            ))}
            <span className="pl-1.5 text-xs text-muted max-md:sr-only">
              {t.memberCount(squad.member_count)}
            </span>
          </>
        )}
      </span>
    </Link>
  );
}

function NewSquad({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const once = useIdempotency();
  async function create(settings: SquadSettings) {
    const { id } = await once(settings, (request) => write(api.POST("/api/squads", request)));
    await reread(squadsQuery);
    void navigate({ to: "/squads/$id", params: { id } });
  }
  return (
    <Dialog title={t.newSquad} onClose={onClose}>
      <SquadForm action={t.create} submit={create} />
    </Dialog>
  );
}
