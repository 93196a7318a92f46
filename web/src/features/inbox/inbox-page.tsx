import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import clsx from "clsx";
import { Archive, ArrowLeft, CheckCheck, Inbox, Maximize2, Settings } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";

import type { InboxEntry } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { IssueView } from "@/features/issue-page/issue-view";
import { useIsNarrow } from "@/lib/hooks";
import { Button, IconButton } from "@/ui/button";
import { Keys } from "@/ui/kbd";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { Page } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";
import { Windowed } from "@/ui/windowed";

import { Alert } from "./alert";
import { EntryActions } from "./entry-actions";
import { EntryRow } from "./entry-row";
import { useFolder } from "./queries";
import { FOLDERS, type Folder, searchFor } from "./search";
import { t } from "./strings";
import { useTriage, useTriaged } from "./triage";

export function InboxPage() {
  const { folder = "inbox", issue, entry } = useSearch({ from: "/inbox" });
  return (
    <Page title={t.inbox} actions={<BulkActions />}>
      <Panes key={folder} folder={folder} issue={issue} alert={entry} />
    </Page>
  );
}

function BulkActions() {
  const triage = useTriage();
  const navigate = useNavigate();
  const actions = [
    {
      label: t.markAllRead,
      icon: CheckCheck,
      keys: "Shift+u",
      run: () => triage({ scope: "all", unread: false }),
    },
    {
      label: t.archiveRead,
      icon: Archive,
      keys: "Shift+y",
      run: () => triage({ scope: "read", archived: true }),
    },
  ];
  useCommands(actions.map((action) => ({ ...action, group: t.inbox })));
  const openSettings = () =>
    void navigate({ to: "/settings/{-$section}", params: { section: "notifications" } });
  return (
    <Menu label={t.inboxActions}>
      {actions.map(({ label, icon, run }) => (
        <MenuItem key={label} icon={icon} onSelect={run}>
          {label}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={Settings} onSelect={openSettings}>
        {t.settings}
      </MenuItem>
    </Menu>
  );
}

function Panes({ folder, issue, alert }: { folder: Folder; issue?: string; alert?: string }) {
  const [pages, setPages] = useState(1);
  const { first, last, asked, entries: loaded } = useFolder(folder, pages);
  const entries = useTriaged(loaded, folder);
  const navigate = useNavigate({ from: "/inbox" });
  const isNarrow = useIsNarrow();

  const index = entries.findIndex((entry) => (issue ? entry.identifier === issue : entry.id === alert));
  const reading = issue ?? entries[index]?.id;
  const open = (entry?: InboxEntry) =>
    void navigate({ search: (search) => ({ ...search, ...searchFor(entry) }), replace: true });
  const step = (by: number) => open(entries[index + by] ?? entries[index] ?? entries[0]);
  useCommands([
    { group: t.inbox, label: t.next, keys: "j", run: () => step(1) },
    { group: t.inbox, label: t.previous, keys: "k", run: () => step(-1) },
  ]);

  return (
    <div className="flex min-h-0 flex-1">
      <div
        className={clsx(
          "flex min-w-0 flex-col max-lg:flex-1 lg:w-84 lg:shrink-0 lg:border-r",
          reading && "max-lg:hidden",
        )}
      >
        <Folders current={folder} />
        <div data-scroller className="relative min-h-0 flex-1 space-y-2 overflow-y-auto p-1.5">
          <Loaded query={first}>
            {(list) => (
              <>
                <Entries folder={folder} entries={entries} open={entries[index]} />
                {(list.total > asked || !last.data) && (
                  <Button
                    variant="ghost"
                    busy={!last.data && last.isFetching}
                    onClick={() => (last.data ? setPages(pages + 1) : void last.refetch())}
                  >
                    {t.more(list.total - loaded.length)}
                  </Button>
                )}
              </>
            )}
          </Loaded>
        </div>
      </div>
      {reading ? (
        <Reader
          key={reading}
          issue={issue}
          entry={entries[index]}
          onBack={() => open()}
          onLeave={() => open(isNarrow ? undefined : (entries[index + 1] ?? entries[index - 1]))}
        />
      ) : (
        <div className="grid flex-1 place-items-center max-lg:hidden">
          {entries.length > 0 && <KeyHints />}
        </div>
      )}
    </div>
  );
}

function Folders({ current }: { current: Folder }) {
  return (
    <nav aria-label={t.folderList} className="flex h-11 shrink-0 items-center gap-1 border-b px-2.5">
      {FOLDERS.map((folder) => (
        <Link
          key={folder}
          to="/inbox"
          search={{ folder: folder === "inbox" ? undefined : folder }}
          activeOptions={{ explicitUndefined: true }}
          className={clsx(
            "rounded-md px-2.5 py-1 font-medium",
            folder === current ? "bg-pressed" : "text-soft hover:bg-hover",
          )}
        >
          {t.folders[folder]}
        </Link>
      ))}
    </nav>
  );
}

function Entries({ folder, entries, open }: { folder: Folder; entries: InboxEntry[]; open?: InboxEntry }) {
  if (entries.length === 0) return <Empty icon={Inbox} {...t.empty[folder]} />;
  const groups = [
    { title: t.needsYou, members: entries.filter((entry) => entry.need) },
    { title: t.updates, members: entries.filter((entry) => !entry.need) },
  ].filter(({ members }) => members.length > 0);
  return groups.map(({ title, members }) => (
    <section key={title} aria-label={title}>
      <h2 className="px-2.5 py-1.5 text-xs font-medium text-muted">{title}</h2>
      <div role="list" className="space-y-px">
        <Windowed items={members} pinned={(entry) => entry === open} estimate={86} className="space-y-px">
          {(entry) => <EntryRow key={entry.id} entry={entry} open={entry === open} />}
        </Windowed>
      </div>
    </section>
  ));
}

interface ReaderProps {
  /** Absent for an entry that is about no issue. */
  issue?: string;
  /** Absent while the list loads, or if the address names an issue that is not in this folder. */
  entry?: InboxEntry;
  onBack: () => void;
  onLeave: () => void;
}

function Reader({ issue, entry, onBack, onLeave }: ReaderProps) {
  const triage = useTriage();
  const navigate = useNavigate();
  // Only on opening: what comes later, perhaps to a tab in the background, has not been seen.
  const markRead = useEffectEvent((id: string) => entry?.unread && triage({ ids: [id], unread: false }));
  const id = entry?.id;
  useEffect(() => {
    if (id) markRead(id);
  }, [id]);

  return (
    <section aria-label={issue ?? entry?.title} className="flex min-w-0 flex-1 flex-col">
      <div className="flex h-11 shrink-0 items-center gap-1 border-b px-2.5 lg:pl-5">
        <IconButton icon={ArrowLeft} label={t.back} className="lg:hidden" onClick={onBack} />
        <p className="flex-1 truncate font-medium">
          <span className="pr-2 text-muted empty:hidden">{issue}</span>
          {entry?.title}
        </p>
        {entry && <EntryActions entry={entry} onLeave={onLeave} />}
        {issue && (
          <IconButton
            icon={Maximize2}
            label={t.openIssue}
            onClick={() => void navigate({ to: "/issues/$key", params: { key: issue } })}
          />
        )}
      </div>
      {issue ? (
        <IssueView reference={issue} marked={entry?.comment_id ?? entry?.task_id ?? undefined} />
      ) : (
        entry && <Alert entry={entry} />
      )}
    </section>
  );
}

function KeyHints() {
  const hints = { j: t.next, k: t.previous, y: t.archive, h: t.snooze, u: t.markUnread };
  return (
    <div className="w-56 space-y-2 text-muted">
      <p className="pb-1 font-medium text-soft">{t.choose}</p>
      {Object.entries(hints).map(([binding, label]) => (
        <p key={binding} className="flex items-center justify-between">
          {label}
          <Keys binding={binding} />
        </p>
      ))}
    </div>
  );
}
