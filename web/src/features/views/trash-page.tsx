import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2, Undo2 } from "lucide-react";
import { useState } from "react";

import { liveQuery, reread } from "@/api/cache";
import { api, body } from "@/api/client";
import type { DeletedIssue } from "@/api/schema";
import { t as app } from "@/app/strings";
import { t as board } from "@/features/board/strings";
import { restoreIssues } from "@/features/issues/edits";
import { StatusIcon } from "@/features/issues/icons";
import { PAGE_SIZE } from "@/features/issues/issue-window";
import { ActorName } from "@/features/workspace/actor";
import { formatDate } from "@/lib/format";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Empty, Loaded, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { t } from "./strings";

function trashQuery(offset: number) {
  return liveQuery({
    key: ["issues", "trash", offset],
    load: () => body(api.GET("/api/issues/trash", { params: { query: { offset, limit: PAGE_SIZE } } })),
    staleAfter: ({ subject_type, action }) =>
      subject_type === "issue" && (action === "deleted" || action === "restored"),
  });
}

export function TrashPage() {
  return (
    <Page title={board.trash} parent={{ label: app.pages.issues, link: { to: "/issues" } }}>
      <Deleted offset={0} />
    </Page>
  );
}

function Deleted({ offset }: { offset: number }) {
  const query = trashQuery(offset);
  const [more, setMore] = useState(false);
  const next = offset + PAGE_SIZE;
  return (
    <Loaded query={useQuery(query)}>
      {({ issues, total }) => (
        <>
          {total === 0 && offset === 0 && <Empty icon={Trash2} title={t.trashEmpty} hint={t.trashHint} />}
          {issues.map((issue) => (
            <Row key={issue.id} issue={issue} onRestored={() => reread(query)} />
          ))}
          {total > next &&
            (more ? (
              <Deleted offset={next} />
            ) : (
              <Button variant="ghost" className="m-2 justify-center" onClick={() => setMore(true)}>
                {board.loadMore}
              </Button>
            ))}
        </>
      )}
    </Loaded>
  );
}

function Row({ issue, onRestored }: { issue: DeletedIssue; onRestored: () => Promise<unknown> }) {
  const restore = useMutation({
    mutationFn: () => restoreIssues([issue]).then(onRestored),
    onError: toastError,
  });
  return (
    <div className="list-row shrink-0">
      <StatusIcon status={issue.status} />
      <div className="min-w-0 flex-1">
        <p className="truncate">
          <span className="mr-1 text-muted">{issue.identifier}</span>{" "}
          <span className="font-medium">{issue.title}</span>
        </p>
        <p className="text-xs text-muted">
          <ActorName type="member" id={issue.deleted_by_id} /> · <Ago instant={issue.deleted_at} /> ·{" "}
          {t.keptUntil(formatDate(issue.purge_at))}
        </p>
      </div>
      <Button
        aria-label={`${t.restore} ${issue.identifier}`}
        busy={restore.isPending}
        onClick={() => restore.mutate()}
      >
        <Undo2 />
        {t.restore}
      </Button>
    </div>
  );
}
