import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate, useParams } from "@tanstack/react-router";
import { CirclePause, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import type { Autopilot, AutopilotDetail, UpdateAutopilot } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { PriorityIcon } from "@/features/issues/icons";
import { IssueMenu } from "@/features/issues/issue-menu";
import { t as issues } from "@/features/issues/strings";
import { Markdown } from "@/features/markdown/markdown";
import { useProjects } from "@/features/projects/queries";
import { ActorAvatar, ActorName, useActorNames } from "@/features/workspace/actor";
import { useMembers } from "@/features/workspace/queries";
import { useAtOnce } from "@/ui/at-once";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { Column, Page, Section, Stat } from "@/ui/page";
import { OptionList, Popover } from "@/ui/picker";
import { Sentence } from "@/ui/sentence";
import { Callout, Loaded, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { EditAutopilot } from "./autopilot-form";
import { Deliveries } from "./deliveries";
import { History } from "./history";
import { autopilotQuery, change } from "./queries";
import { t } from "./strings";
import { Triggers } from "./triggers";

export function AutopilotPage() {
  const query = useQuery(autopilotQuery(useParams({ from: "/autopilots/$id" }).id));
  const autopilot = query.data?.autopilot;
  return (
    <Page
      title={autopilot?.title ?? app.pages.autopilots}
      parent={{ label: app.pages.autopilots, link: { to: "/autopilots" } }}
      actions={autopilot && isEditable(autopilot) && <Actions autopilot={autopilot} />}
    >
      <Loaded query={query}>{(detail) => <Details {...detail} />}</Loaded>
    </Page>
  );
}

const isEditable = ({ can_edit, status }: Autopilot) => can_edit && status !== "archived";

const update = ({ id }: Autopilot, body: UpdateAutopilot) =>
  change(api.PATCH("/api/autopilots/{id}", { ...byId(id), body }));

const edit = (autopilot: Autopilot) =>
  openOverlay((close) => <EditAutopilot autopilot={autopilot} onClose={close} />);

function Actions({ autopilot }: { autopilot: Autopilot }) {
  const { id, title, execution_mode } = autopilot;
  const navigate = useNavigate();
  const [status, setStatus] = useAtOnce(autopilot.status, (status) => update(autopilot, { status }));
  const fire = useMutation({
    mutationFn: (issue?: string) =>
      change(api.POST("/api/autopilots/{id}/trigger", { params: { path: { id }, query: { issue } } })),
    onSuccess: ({ status, failure_reason: why }) =>
      why && toast(t.firingStatuses[status], { description: <Sentence>{why}</Sentence> }),
    onError: toastError,
  });
  const askToDelete = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion(title)}
        consequence={t.deleteConsequence}
        run={() =>
          change(api.DELETE("/api/autopilots/{id}", byId(id))).then(() => navigate({ to: "/autopilots" }))
        }
        onClose={close}
      />
    ));
  const runNow = (
    <Button
      variant="primary"
      busy={fire.isPending}
      onClick={execution_mode === "on_issue" ? undefined : () => fire.mutate(undefined)}
    >
      {t.runNow}
    </Button>
  );
  return (
    <>
      <Menu>
        <MenuItem icon={Pencil} onSelect={() => edit(autopilot)}>
          {ui.edit}
        </MenuItem>
        <MenuItem icon={Pause} disabled={status === "paused"} onSelect={() => setStatus("paused")}>
          {t.pause}
        </MenuItem>
        <MenuSeparator />
        <MenuItem danger icon={Trash2} onSelect={askToDelete}>
          {ui.delete}
        </MenuItem>
      </Menu>
      {status === "paused" ? (
        <Button variant="primary" onClick={() => setStatus("active")}>
          <Play className="size-3.5" />
          {t.resume}
        </Button>
      ) : execution_mode === "on_issue" ? (
        <Popover label={t.runOn} trigger={runNow}>
          {(close) => (
            <IssueMenu
              label={t.runOn}
              onPick={(issue) => {
                close();
                fire.mutate(issue);
              }}
            />
          )}
        </Popover>
      ) : (
        runNow
      )}
    </>
  );
}

function Details({ autopilot, triggers }: AutopilotDetail) {
  const { id, status, pause_reason, priority, execution_mode: mode, description } = autopilot;
  const worker = { type: autopilot.assignee_type, id: autopilot.assignee_id };
  const project = useProjects().find(({ id }) => id === autopilot.project_id);
  const editable = isEditable(autopilot);
  return (
    <Column>
      <div className="space-y-5">
        <h2 className="text-lg font-semibold wrap-anywhere">{autopilot.title}</h2>
        {status !== "active" && (
          <Callout tone={pause_reason ? "danger" : "neutral"} icon={CirclePause} title={t.stopped[status]}>
            {pause_reason && (
              <p>
                <Sentence>{pause_reason}</Sentence>
              </p>
            )}
          </Callout>
        )}
        <dl className="card grid grid-cols-2 gap-4 px-4 py-3.5 md:grid-cols-3">
          <Stat label={t.worker}>
            <ActorAvatar {...worker} />
            <span className="truncate">
              <ActorName {...worker} />
            </span>
          </Stat>
          <Stat label={t.mode}>{t.modes[mode]}</Stat>
          {mode !== "on_issue" && (
            <>
              <Stat label={issues.fields.project}>
                <span className="truncate">{project?.title ?? issues.noProject}</span>
              </Stat>
              <Stat label={issues.fields.priority}>
                <PriorityIcon priority={priority} />
                {issues.priorities[priority]}
              </Stat>
            </>
          )}
          <Stat label={t.actsAs}>
            <span className="truncate">
              <ActorName type="member" id={autopilot.acts_as} />
            </span>
          </Stat>
          <Stat label={t.hearers}>
            <Hearers autopilot={autopilot} editable={editable} />
          </Stat>
        </dl>
      </div>
      <Section
        title={t.runbook}
        action={editable && <Button onClick={() => edit(autopilot)}>{ui.edit}</Button>}
      >
        <div className="card px-4 py-3">
          {description ? <Markdown>{description}</Markdown> : <p className="text-muted">{t.noRunbook}</p>}
        </div>
      </Section>
      <Triggers {...{ autopilot, triggers, editable }} />
      <History id={id} />
      {editable && triggers.some(({ kind }) => kind === "webhook") && <Deliveries id={id} />}
    </Column>
  );
}

/** Its creator, and whoever else is told of each result. */
function Hearers({ autopilot, editable }: { autopilot: Autopilot; editable: boolean }) {
  const creator = autopilot.created_by_id;
  const nameOf = useActorNames();
  const [others, setOthers] = useAtOnce(
    autopilot.subscribers.map(({ user_id }) => user_id),
    (ids) => update(autopilot, { subscribers: ids.map((user_id) => ({ user_type: "member", user_id })) }),
  );
  const all = [...new Set([creator, ...others])];
  const options = useMembers().map(({ user_id, name }) => ({
    value: user_id,
    label: name,
    icon: <ActorAvatar type="member" id={user_id} />,
    disabled: user_id === creator,
  }));
  const names = (
    <span className="truncate">{all.map((id) => nameOf({ type: "member", id })).join(", ")}</span>
  );
  if (!editable) return names;
  return (
    <Popover
      label={t.hearers}
      trigger={
        <button type="button" className="flex min-w-0 items-center gap-1.5 hover:text-link">
          {names}
          <Pencil className="size-3 text-muted" />
        </button>
      }
    >
      {() => (
        <OptionList
          label={t.hearers}
          options={options}
          value={all}
          onPick={(id) =>
            setOthers(others.includes(id) ? others.filter((other) => other !== id) : [...others, id])
          }
        />
      )}
    </Popover>
  );
}
