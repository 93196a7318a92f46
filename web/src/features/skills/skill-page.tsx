import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import clsx from "clsx";
import { RefreshCw } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Skill } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { ConfirmButton } from "@/ui/dialog";
import { Page, Stat } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";
import { Ago } from "@/ui/time";

import { Editor } from "./editor";
import { skillQuery } from "./queries";
import { RefreshDialog } from "./refresh-dialog";
import { t } from "./strings";
import { UsedBy } from "./used-by";
import { Versions } from "./versions";

export function SkillPage() {
  const query = useQuery(skillQuery(useParams({ from: "/skills/$id" }).id));
  return (
    <Page
      title={query.data?.name ?? app.pages.skills}
      parent={{ label: app.pages.skills, link: { to: "/skills" } }}
      actions={query.data?.can_edit && <Actions skill={query.data} />}
    >
      <Loaded query={query}>{(skill) => <Details skill={skill} />}</Loaded>
    </Page>
  );
}

function Actions({ skill: { id, name, source, used_by } }: { skill: Skill }) {
  const navigate = useNavigate();
  async function remove() {
    await write(api.DELETE("/api/skills/{id}", byId(id)));
    await navigate({ to: "/skills" });
  }
  return (
    <>
      <ConfirmButton
        action={ui.delete}
        question={t.deleteQuestion(name)}
        consequence={t.deleteConsequence(used_by.map((agent) => agent.name))}
        run={remove}
      />
      {source && (
        <Button onClick={() => openOverlay((close) => <RefreshDialog id={id} onClose={close} />)}>
          <RefreshCw />
          {t.refresh}
        </Button>
      )}
    </>
  );
}

function Details({ skill }: { skill: Skill }) {
  const { tab } = useSearch({ from: "/skills/$id" });
  const tabs = [
    { label: t.files, value: undefined },
    { label: t.versions, value: "versions" },
  ] as const;
  return (
    <div className="mx-auto w-full max-w-6xl space-y-5 px-4 py-6 md:px-6">
      <dl className="flex flex-wrap gap-x-10 gap-y-3">
        <Stat label={t.version}>{t.versionShort(skill.version)}</Stat>
        <Stat label={t.changed}>
          <span className="font-normal">
            <Ago instant={skill.updated_at} />
          </span>
        </Stat>
        <Stat label={t.createdBy}>
          <ActorName type="member" id={skill.created_by} />
        </Stat>
        {skill.source && (
          <Stat label={t.source}>
            <span className="truncate font-normal select-all">{skill.source.url}</span>
          </Stat>
        )}
      </dl>
      <UsedBy skill={skill} />
      <nav aria-label={skill.name} className="flex gap-5 border-b">
        {tabs.map(({ label, value }) => (
          <Link
            key={label}
            from="/skills/$id"
            search={{ tab: value }}
            activeOptions={{ explicitUndefined: true }}
            className={clsx(
              "-mb-px border-b-2 pb-2 font-medium",
              tab === value ? "border-ink" : "border-transparent text-muted hover:text-ink",
            )}
          >
            {label}
          </Link>
        ))}
      </nav>
      {tab === "versions" ? <Versions skill={skill} /> : <Editor skill={skill} />}
    </div>
  );
}
