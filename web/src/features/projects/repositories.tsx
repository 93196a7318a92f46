import { ArrowUpToLine, FolderGit2, FolderOpen, Pencil, Plus, RefreshCw, Unlink } from "lucide-react";
import { useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Project, Resource, ResourceRef, UpdateResource } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useMachines } from "@/features/machines/queries";
import { Button } from "@/ui/button";
import { Confirm, Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Callout, toastError } from "@/ui/states";

import { RepositoryFields, newResource } from "./fields";
import { t } from "./strings";

const pathOf = (project: Project, { id }: Resource) => ({
  params: { path: { id: project.id, resource_id: id } },
});

const update = (project: Project, resource: Resource, body: UpdateResource) =>
  write(api.PUT("/api/projects/{id}/resources/{resource_id}", { ...pathOf(project, resource), body }));

const openRepository = (project: Project, resource?: Resource) =>
  openOverlay((close) => <RepositoryDialog {...{ project, resource }} onClose={close} />);

/** Where a project's code lives. Runs start in the first. */
export function Repositories({ project }: { project: Project }) {
  const add = (
    <Button onClick={() => openRepository(project)}>
      <Plus />
      {t.link}
    </Button>
  );
  return (
    <Section
      title={t.repositories}
      hint={project.resources.length > 1 ? t.severalHint : undefined}
      action={add}
    >
      <RowGroup>
        {project.resources.length === 0 && <p className="px-3.5 py-3 text-muted">{t.locationHint}</p>}
        {project.resources.map((resource) => (
          <Row key={resource.id} project={project} resource={resource} />
        ))}
      </RowGroup>
    </Section>
  );
}

function Row({ project, resource }: { project: Project; resource: Resource }) {
  const { resource_ref: place, link_error: error } = resource;
  const [first, second] = project.resources;
  const isDirectory = resource.resource_type === "local_directory";
  const Icon = isDirectory ? FolderOpen : FolderGit2;
  const facts = [
    useMachines().find(({ daemon_id }) => daemon_id === place.daemon_id)?.name,
    isDirectory && t.modes[place.execution_mode ?? "in_place"].label,
    place.ref && t.startsFrom(place.ref),
    !isDirectory && !error && place.default_branch_hint && t.reached(place.default_branch_hint),
  ];
  const change = (body: UpdateResource) => void update(project, resource, body).catch(toastError);
  const unlink = () =>
    openOverlay((close) => (
      <Confirm
        action={t.unlink}
        question={t.unlinkQuestion}
        consequence={second ? t.unlinkOneConsequence : t.unlinkConsequence}
        run={() => write(api.DELETE("/api/projects/{id}/resources/{resource_id}", pathOf(project, resource)))}
        onClose={close}
      />
    ));
  return (
    <div role="group" aria-label={place.url} className="space-y-2 border-b py-2.5 pr-2 pl-3.5">
      <div className="flex items-center gap-3">
        <Icon className="text-muted" />
        <div className="min-w-0 flex-1">
          <p className="font-mono text-xs/5 font-medium wrap-anywhere">{place.url}</p>
          <p className="text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        {second && resource === first && <Badge tone="accent">{t.first}</Badge>}
        <Menu>
          <MenuItem icon={Pencil} onSelect={() => openRepository(project, resource)}>
            {t.edit}
          </MenuItem>
          {!isDirectory && (
            <MenuItem
              icon={RefreshCw}
              onSelect={() => change({ resource_ref: newResource(place).resource_ref })}
            >
              {t.checkAgain}
            </MenuItem>
          )}
          {resource !== first && (
            <MenuItem icon={ArrowUpToLine} onSelect={() => change({ position: first!.position - 1 })}>
              {t.makeFirst}
            </MenuItem>
          )}
          <MenuItem icon={Unlink} danger onSelect={unlink}>
            {t.unlink}
          </MenuItem>
        </Menu>
      </div>
      {error && (
        <div className="pr-1.5">
          <Callout tone="danger" title={t.unreachable}>
            <pre className="font-mono text-xs whitespace-pre-wrap">{error}</pre>
          </Callout>
        </div>
      )}
    </div>
  );
}

function RepositoryDialog({
  project,
  resource,
  onClose,
}: {
  project: Project;
  resource?: Resource;
  onClose: () => void;
}) {
  const once = useIdempotency();
  const [values, setValues] = useState<ResourceRef>(resource?.resource_ref ?? { url: "" });
  async function save() {
    const form = newResource(values);
    await (resource
      ? update(project, resource, { resource_ref: form.resource_ref })
      : once(form, (request) =>
          write(api.POST("/api/projects/{id}/resources", { ...byId(project.id), ...request })),
        ));
    onClose();
  }
  return (
    <Dialog title={resource ? t.repository : t.link} onClose={onClose}>
      <Form action={resource ? t.relink : t.link} disabled={!values.url.trim()} submit={save}>
        <RepositoryFields
          values={values}
          linked={resource?.resource_type}
          onChange={(more) => setValues({ ...values, ...more })}
        />
      </Form>
    </Dialog>
  );
}
