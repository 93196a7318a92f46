import { useQuery } from "@tanstack/react-query";
import { Link, useLocation, useNavigate, useParams } from "@tanstack/react-router";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Project } from "@/api/schema";
import { t as app } from "@/app/strings";
import { ProjectChecks } from "@/features/checks/project-checks";
import { PullRequestOptIns } from "@/features/git-hosts/project-settings";
import { useChoices } from "@/features/issues/choices";
import { totalsQuery } from "@/features/issues/lists";
import { ReviewSettings } from "@/features/review/review-settings";
import { useRememberedDisplay } from "@/features/views/remembered";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { ConfirmButton } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Column, Page, Section } from "@/ui/page";
import { Loaded, NotFound } from "@/ui/states";
import { t as ui } from "@/ui/strings";
import { TabLink, Tabs } from "@/ui/tabs";

import { NameField, type ProjectValues, WorkFields } from "./fields";
import { ProjectProgress, ProjectProperties } from "./properties";
import { projectsQuery } from "./queries";
import { Repositories } from "./repositories";
import { t } from "./strings";

const TABS = ["general", "review"] as const;

export function ProjectPage() {
  const { id } = useParams({ from: "/projects/$id" });
  const { hash } = useLocation();
  const tab = TABS.find((name) => name === hash) ?? "general";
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
              <div className="space-y-6">
                <Tabs label={project.title}>
                  {TABS.map((name) => (
                    <TabLink
                      key={name}
                      current={name === tab}
                      to="/projects/$id"
                      params={{ id }}
                      hash={name === "general" ? "" : name}
                    >
                      {t.tabs[name]}
                    </TabLink>
                  ))}
                </Tabs>
                <div className="space-y-9">
                  {tab === "general" && (
                    <>
                      <Repositories project={project} />
                      <Settings project={project} />
                    </>
                  )}
                  {tab === "review" && (
                    <>
                      <ProjectChecks project={id} />
                      <ReviewSettings project={id} />
                      <PullRequestOptIns project={id} />
                    </>
                  )}
                </div>
              </div>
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
