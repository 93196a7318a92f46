import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { Archive, Pencil } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Squad, SquadSettings } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { StatusIcon } from "@/features/issues/icons";
import { windowQuery } from "@/features/issues/lists";
import { openNewIssue } from "@/features/issues/new-issue";
import { Markdown } from "@/features/markdown/markdown";
import { Progress } from "@/features/board/facts";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { Confirm, Dialog } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { Column, Page, RowGroup, Section } from "@/ui/page";
import { Badge, Callout, Loaded, NotFound } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { squadsQuery } from "./queries";
import { Roster } from "./roster";
import { SquadForm } from "./squad-form";
import { t } from "./strings";

const RECENT = 8;

export function SquadPage() {
  const { id } = useParams({ from: "/squads/$id" });
  const query = useQuery(squadsQuery);
  const squad = query.data?.find((candidate) => candidate.id === id);
  return (
    <Page
      title={squad?.name ?? app.pages.squads}
      parent={{ label: app.pages.squads, link: { to: "/squads" } }}
      actions={squad && !squad.archived_at && <Actions squad={squad} />}
    >
      <Loaded query={query}>{() => (squad ? <Details squad={squad} /> : <NotFound />)}</Loaded>
    </Page>
  );
}

function edit(squad: Squad) {
  openOverlay((close) => {
    async function save(body: SquadSettings) {
      await write(api.PUT("/api/squads/{id}", { ...byId(squad.id), body }));
      await reread(squadsQuery);
      close();
    }
    return (
      <Dialog title={t.editSquad} onClose={close}>
        <SquadForm squad={squad} action={ui.save} submit={save} />
      </Dialog>
    );
  });
}

function Actions({ squad }: { squad: Squad }) {
  const leader = useActorNames()({ type: "agent", id: squad.leader_id });
  const askToArchive = () =>
    openOverlay((close) => (
      <Confirm
        action={t.archive}
        question={t.archiveQuestion(squad.name)}
        consequence={t.archiveConsequence(leader)}
        run={() => write(api.DELETE("/api/squads/{id}", byId(squad.id))).then(() => reread(squadsQuery))}
        onClose={close}
      />
    ));
  return (
    <>
      {squad.can_edit && (
        <Menu>
          <MenuItem icon={Pencil} onSelect={() => edit(squad)}>
            {ui.edit}
          </MenuItem>
          <MenuItem danger icon={Archive} onSelect={askToArchive}>
            {t.archive}
          </MenuItem>
        </Menu>
      )}
      <Button
        variant="primary"
        disabled={!squad.can_run}
        onClick={() => openNewIssue({ assignee_type: "squad", assignee_id: squad.id })}
      >
        {t.assignIssue}
      </Button>
    </>
  );
}

function Details({ squad }: { squad: Squad }) {
  const leader = useActorNames()({ type: "agent", id: squad.leader_id });
  const editable = squad.can_edit && !squad.archived_at;
  return (
    <Column>
      <div className="space-y-4">
        <div className="flex items-center gap-3.5">
          <ActorAvatar type="squad" id={squad.id} size="lg" />
          <div className="min-w-0">
            <div className="flex items-center gap-2">
              <h2 className="truncate text-lg font-semibold">{squad.name}</h2>
              {squad.archived_at && <Badge>{t.archived}</Badge>}
            </div>
            <p className="wrap-anywhere text-soft">{squad.description || `${t.ledBy} ${leader}`}</p>
          </div>
        </div>
        {!squad.can_run && !squad.archived_at && <Callout tone="neutral" title={t.mayNotUse(leader)} />}
      </div>
      <Roster squad={squad} editable={editable} />
      <Section
        title={t.instructions}
        hint={t.instructionsHint}
        action={editable && <Button onClick={() => edit(squad)}>{ui.edit}</Button>}
      >
        <div className="card px-4 py-3">
          {squad.instructions ? (
            <Markdown>{squad.instructions}</Markdown>
          ) : (
            <p className="text-muted">{t.noInstructions}</p>
          )}
        </div>
      </Section>
      {!squad.archived_at && <RecentIssues squad={squad} />}
    </Column>
  );
}

function RecentIssues({ squad: { id } }: { squad: Squad }) {
  const query = useQuery(windowQuery({ assignee_id: id, sort: "last_activity_at", direction: "desc" }));
  const all = (
    <Button asChild variant="ghost">
      <Link to="/issues" search={{ assignee_id: id }}>
        {ui.showAll}
      </Link>
    </Button>
  );
  return (
    <Section title={app.pages.issues} action={all}>
      <Loaded query={query}>
        {({ issues }) => (
          <RowGroup>
            {issues.length === 0 && <p className="px-4 py-3 text-muted">{t.noIssues}</p>}
            {issues.slice(0, RECENT).map((issue) => (
              <Link
                key={issue.id}
                to="/issues/$key"
                params={{ key: issue.identifier }}
                className="list-row px-4!"
              >
                <StatusIcon status={issue.status} />
                <span className="shrink-0 text-muted">{issue.identifier}</span>
                <span className="flex-1 truncate font-medium">{issue.title}</span>
                <Progress issue={issue} size="line" />
              </Link>
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}
