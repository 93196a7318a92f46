import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import clsx from "clsx";
import { History } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Skill, SkillVersion } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Badge, Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { Diff } from "./diff";
import { diffQuery, versionsQuery } from "./queries";
import { t } from "./strings";

export function Versions({ skill }: { skill: Skill }) {
  const { version: shown = skill.version } = useSearch({ from: "/skills/$id" });
  const changes = useQuery(diffQuery(skill.id, shown - 1, shown));
  return (
    <div className="grid items-start gap-5 md:grid-cols-[15rem_1fr]">
      <Loaded query={useQuery(versionsQuery(skill.id))}>
        {({ items, truncated }) => (
          <nav aria-label={t.versions} className="card max-h-56 overflow-y-auto p-1.5 md:max-h-[70dvh]">
            {items.map((version) => (
              <VersionLink
                key={version.number}
                version={version}
                isShown={version.number === shown}
                isCurrent={version.number === skill.version}
              />
            ))}
            {truncated && <p className="p-2 text-xs text-muted">{t.olderHidden}</p>}
          </nav>
        )}
      </Loaded>
      <div className="min-w-0 space-y-3">
        <div className="flex min-h-7.5 items-center justify-between gap-3">
          <h2 className="text-base font-semibold">{t.changesIn(shown)}</h2>
          {skill.can_edit && shown < skill.version && (
            <Button
              onClick={() =>
                openOverlay((close) => <RollBack skill={skill} version={shown} onClose={close} />)
              }
            >
              <History />
              {t.rollBack}
            </Button>
          )}
        </div>
        <Loaded query={changes}>{(diff) => <Diff key={shown} diff={diff} ifEmpty={t.same} />}</Loaded>
      </div>
    </div>
  );
}

function VersionLink({
  version,
  isShown,
  isCurrent,
}: {
  version: SkillVersion;
  isShown: boolean;
  isCurrent: boolean;
}) {
  const { number, cause, restored_from, created_by, created_at } = version;
  return (
    <Link
      from="/skills/$id"
      search={{ tab: "versions", version: number }}
      className={clsx("block rounded-md px-2 py-1.5", isShown ? "bg-pressed" : "hover:bg-hover")}
    >
      <span className="flex items-center gap-2">
        <span className="font-medium tabular-nums">{t.versionShort(number)}</span>
        <span className="flex-1 truncate">{restored_from ? t.restored(restored_from) : t.causes[cause]}</span>
        {isCurrent && <Badge tone="accent">{t.current}</Badge>}
      </span>
      <span className="flex justify-between gap-2 text-xs text-muted">
        <span className="truncate">
          <ActorName type="member" id={created_by} />
        </span>
        <Ago instant={created_at} />
      </span>
    </Link>
  );
}

function RollBack({ skill, version, onClose }: { skill: Skill; version: number; onClose: () => void }) {
  const navigate = useNavigate();
  const changes = useQuery(diffQuery(skill.id, skill.version, version));
  async function rollBack() {
    await write(api.POST("/api/skills/{id}/rollback", { ...byId(skill.id), body: { version } }));
    onClose();
    await navigate({ to: "/skills/$id", params: { id: skill.id }, search: { tab: "versions" } });
  }
  return (
    <Dialog title={t.rollBackQuestion(version)} wide onClose={onClose}>
      <Form action={t.rollBack} submit={rollBack}>
        <p className="text-soft">{t.rollBackConsequence}</p>
        <Loaded query={changes}>{(diff) => <Diff diff={diff} ifEmpty={t.same} />}</Loaded>
      </Form>
    </Dialog>
  );
}
