import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Project, ResourceRef } from "@/api/schema";
import { t as app } from "@/app/strings";
import { useChoices } from "@/features/issues/choices";
import { totalsQuery } from "@/features/issues/lists";
import { useRememberedDisplay } from "@/features/views/remembered";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { ConfirmButton } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Column, Page, Section } from "@/ui/page";
import { Callout, Loaded, NotFound } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { NameField, type ProjectValues, RepositoryFields, WorkFields, repositoryRef } from "./fields";
import { ProjectProgress, ProjectProperties } from "./properties";
import { projectsQuery } from "./queries";
import { t } from "./strings";

export function ProjectPage() {
  const { id } = useParams({ from: "/projects/$id" });
  const navigate = useNavigate();
  const displayOf = useRememberedDisplay();
  const query = useQuery(projectsQuery);
  const project = query.data?.find((candidate) => candidate.id === id);

  async function remove() {
    await write(api.DELETE("/api/projects/{id}", byId(id)));
    await navigate({ to: "/projects" });
  }

  const actions = project && (
    <>
      <ConfirmButton
        action={t.delete}
        question={t.deleteQuestion(project.title)}
        consequence={t.deleteConsequence}
        run={remove}
      />
      <Button asChild>
        <Link to="/issues" search={{ ...displayOf("/issues"), project_id: id }}>
          {t.viewIssues}
        </Link>
      </Button>
    </>
  );
  return (
    <Page
      title={project?.title ?? app.pages.projects}
      parent={{ label: app.pages.projects, link: { to: "/projects" } }}
      actions={actions}
    >
      <Loaded query={query}>
        {() =>
          project ? (
            <Column>
              <section className="space-y-4">
                <h2 className="text-xl font-semibold wrap-anywhere">{project.title}</h2>
                <ProjectProperties project={project} />
                <div className="flex items-center gap-3">
                  <ProjectProgress id={id} className="flex-1" />
                </div>
                <IssueCounts id={id} />
              </section>
              <Repository project={project} />
              <Settings project={project} />
            </Column>
          ) : (
            <NotFound />
          )
        }
      </Loaded>
    </Page>
  );
}

function IssueCounts({ id }: { id: string }) {
  const totals = useQuery(totalsQuery({ project_id: id }, "status")).data ?? {};
  const statuses = useChoices().status.filter(({ value }) => totals[value]);
  return (
    <div className="-mx-2 flex flex-wrap empty:hidden">
      {statuses.map(({ value: status, label, icon }) => (
        <Button key={status} asChild variant="ghost">
          <Link to="/issues" search={{ layout: "list", project_id: id, status }}>
            {icon}
            {label} <span className="text-muted tabular-nums">{totals[status]}</span>
          </Link>
        </Button>
      ))}
    </div>
  );
}

/** The repository that runs check out. */
function Repository({ project: { id, resources } }: { project: Project }) {
  const [linked] = resources;
  const [changes, setChanges] = useState<Partial<ResourceRef>>();
  const values = { url: "", ...linked?.resource_ref, ...changes };
  const branch = linked?.resource_ref.default_branch_hint;
  const resource = (resource_id: string) => ({ params: { path: { id, resource_id } } });

  async function save() {
    const resource_ref = repositoryRef(values);
    await write(
      linked
        ? api.PUT("/api/projects/{id}/resources/{resource_id}", {
            ...resource(linked.id),
            body: { resource_ref },
          })
        : api.POST("/api/projects/{id}/resources", {
            ...byId(id),
            body: { resource_type: "github_repo", resource_ref },
          }),
    );
    setChanges(undefined);
  }

  const unlink = linked && (
    <ConfirmButton
      action={t.unlink}
      question={t.unlinkQuestion}
      consequence={t.unlinkConsequence}
      run={() => write(api.DELETE("/api/projects/{id}/resources/{resource_id}", resource(linked.id)))}
    />
  );
  return (
    <Section title={t.repository} action={unlink}>
      {linked?.link_error ? (
        <Callout tone="danger" title={t.unreachable}>
          <pre className="font-mono text-xs whitespace-pre-wrap">{linked.link_error}</pre>
        </Callout>
      ) : (
        branch && <Callout tone="success" icon={CircleCheck} title={t.reached(branch)} />
      )}
      <Form
        action={linked ? t.relink : t.link}
        disabled={!values.url.trim() || !(changes || linked?.link_error)}
        submit={save}
      >
        <RepositoryFields values={values} onChange={(more) => setChanges({ ...changes, ...more })} />
      </Form>
    </Section>
  );
}

function Settings({ project }: { project: Project }) {
  const [changes, setChanges] = useDraft<ProjectValues>(`project.${project.id}`);
  const fields = {
    values: { ...project, ...changes },
    onChange: (more: ProjectValues) => setChanges({ ...changes, ...more }),
  };
  async function save() {
    await write(api.PUT("/api/projects/{id}", { ...byId(project.id), body: { ...changes } }));
    setChanges(undefined);
    toast.success(ui.saved);
  }
  return (
    <Section title={t.settings}>
      <Form action={ui.save} disabled={!changes} submit={save}>
        <NameField {...fields} />
        <WorkFields {...fields} />
      </Form>
    </Section>
  );
}
