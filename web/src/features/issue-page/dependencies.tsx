import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { OctagonMinus, Plus, X } from "lucide-react";
import { useRef, useState } from "react";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Issue } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { editIssues } from "@/features/issues/edits";
import { StatusIcon } from "@/features/issues/icons";
import { IssueMenu } from "@/features/issues/issue-menu";
import { t as issues } from "@/features/issues/strings";
import { isClosed } from "@/features/issues/vocabulary";
import { IconButton } from "@/ui/button";
import { Popover } from "@/ui/picker";
import { ErrorNote } from "@/ui/states";

import { RailSection } from "./rail-section";
import { t } from "./strings";

function dependenciesQuery(id: string) {
  return liveQuery({
    key: ["issues", "dependencies", id],
    load: () => body(api.GET("/api/issues/{id}/dependencies", byId(id))),
    staleAfter: ({ subject_id, action, issue }, { blocked_by, blocks }) =>
      (subject_id === id && action.startsWith("blocker_")) ||
      [...blocked_by, ...blocks].some((other) => other.id === subject_id) ||
      Boolean(issue?.blocked_by.some((blocker) => blocker.id === id)),
  });
}

export function Dependencies({ issue }: { issue: Issue }) {
  const { data: { blocked_by: blockers = [], blocks = [] } = {}, error } = useQuery(
    dependenciesQuery(issue.id),
  );
  const button = useRef<HTMLButtonElement>(null);
  useCommands([
    {
      group: issues.issue,
      subject: () => issue.identifier,
      label: `${t.addBlocker}…`,
      keys: "b",
      icon: OctagonMinus,
      run() {
        button.current?.scrollIntoView({ block: "nearest" });
        button.current?.click();
      },
    },
  ]);
  const add = (
    <Popover
      label={t.addBlocker}
      trigger={<IconButton ref={button} icon={Plus} label={t.addBlocker} className="*:size-3.5!" />}
    >
      {(close) => (
        <IssueMenu
          label={issues.blockers}
          except={[issue, ...blockers, ...blocks].map(({ id }) => id)}
          onPick={(id) => {
            close();
            void editIssues([issue], { add_blocked_by: [id] });
          }}
        />
      )}
    </Popover>
  );
  return (
    <>
      <RailSection title={issues.blockers} action={add}>
        <ErrorNote error={error} />
        {blockers.map((blocker) => (
          <Row
            key={blocker.id}
            issue={blocker}
            onRemove={() => editIssues([issue], { remove_blocked_by: [blocker.id] })}
          />
        ))}
      </RailSection>
      {blocks.length > 0 && (
        <RailSection title={t.blocks}>
          {blocks.map((blocked) => (
            <Row
              key={blocked.id}
              issue={blocked}
              onRemove={() => editIssues([blocked], { remove_blocked_by: [issue.id] })}
            />
          ))}
        </RailSection>
      )}
    </>
  );
}

function Row({ issue, onRemove }: { issue: Issue; onRemove: () => Promise<boolean> }) {
  const { identifier: key, title, status, status_category } = issue;
  const [removed, setRemoved] = useState(false);
  function remove() {
    setRemoved(true);
    void onRemove().then(setRemoved);
  }
  if (removed) return null;
  return (
    <div className="group flex items-center rounded-md hover:bg-hover">
      <Link
        to="/issues/$key"
        params={{ key }}
        title={title}
        className="flex h-8 min-w-0 flex-1 items-center gap-2 pl-2.5"
      >
        <StatusIcon status={status} />
        <span className="shrink-0 text-muted">{key}</span>
        <span className={isClosed(status_category) ? "truncate text-muted line-through" : "truncate"}>
          {title}
        </span>
      </Link>
      <IconButton
        icon={X}
        label={t.removeDependency(key)}
        className="*:size-3.5! group-hover:opacity-100! focus-visible:opacity-100! pointer-fine:opacity-0"
        onClick={remove}
      />
    </div>
  );
}
