import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { FolderGit2, GitBranch, Plus } from "lucide-react";

import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Project, ResourceRef } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Page } from "@/ui/page";
import { Badge, Empty, Loaded } from "@/ui/states";

import { NameField, type ProjectValues, RepositoryFields, WorkFields, repositoryRef } from "./fields";
import { byTitle, projectProgressQuery, projectsQuery } from "./queries";
import { t } from "./strings";

export function ProjectsPage() {
  const add = (
    <Button variant="primary" onClick={() => openOverlay((close) => <NewProject onClose={close} />)}>
      <Plus />
      {t.newProject}
    </Button>
  );
  return (
    <Page title={app.pages.projects} actions={add}>
      <Loaded query={useQuery(projectsQuery)}>
        {(projects) =>
          projects.length === 0 ? (
            <Empty icon={FolderGit2} title={t.none} hint={t.noneHint}>
              {add}
            </Empty>
          ) : (
            projects.toSorted(byTitle).map((project) => <ProjectRow key={project.id} project={project} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function ProjectRow({ project: { id, title, resources } }: { project: Project }) {
  const { done = 0, all = 0 } = useQuery(projectProgressQuery).data?.[id] ?? {};
  const [repository] = resources;
  const branch = repository?.resource_ref.ref ?? repository?.resource_ref.default_branch_hint;
  return (
    <Link to="/projects/$id" params={{ id }} className="list-row h-14 shrink-0">
      <span className="grid size-7 shrink-0 place-items-center rounded-md bg-hover">
        <FolderGit2 className="text-soft" />
      </span>
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{title}</span>
        <span className="block truncate text-xs text-muted">
          {repository?.resource_ref.url ?? t.noRepository}
        </span>
      </span>
      {repository?.link_error && <Badge tone="danger">{t.unreachableShort}</Badge>}
      {branch && (
        <Badge>
          <GitBranch className="size-3" />
          {branch}
        </Badge>
      )}
      <span className="ml-4 h-1.5 w-20 overflow-hidden rounded-full bg-pressed max-md:hidden">
        <span className="block h-full bg-accent" style={{ width: `${all && (100 * done) / all}%` }} />
      </span>
      <span className="shrink-0 text-xs text-muted tabular-nums md:w-24">{t.progress(done, all)}</span>
    </Link>
  );
}

function NewProject({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [draft, setDraft] = useDraft<{ project: ProjectValues; repository: ResourceRef }>("project.new");
  const { project, repository } = draft ?? { project: {}, repository: { url: "" } };
  const change = (changes: ProjectValues) => setDraft({ repository, project: { ...project, ...changes } });

  async function create() {
    const resource_ref = repositoryRef(repository);
    const resources = resource_ref.url ? [{ resource_type: "github_repo" as const, resource_ref }] : [];
    const { id } = await write(
      api.POST("/api/projects", { body: { ...project, title: project.title ?? "", resources } }),
    );
    setDraft(undefined);
    await navigate({ to: "/projects/$id", params: { id } });
  }

  return (
    <Dialog title={t.newProject} onClose={onClose}>
      <Form action={t.create} submit={create}>
        <NameField values={project} onChange={change} />
        <RepositoryFields
          values={repository}
          onChange={(changes) => setDraft({ project, repository: { ...repository, ...changes } })}
        />
        <WorkFields values={project} onChange={change} />
      </Form>
    </Dialog>
  );
}
