import { Link } from "@tanstack/react-router";
import { Keyboard, Layers, MessageCircle, Search, SquarePen } from "lucide-react";

import { toggleChat } from "@/features/chat/open";
import { openPalette, openShortcuts } from "@/features/commands/open";
import { t as commands } from "@/features/commands/strings";
import { openNewIssue } from "@/features/issues/new-issue";
import { t as issues } from "@/features/issues/strings";
import { useViews } from "@/features/views/queries";
import { useRememberedDisplay } from "@/features/views/remembered";
import { WorkspaceSwitcher } from "@/features/workspace/switcher";
import { Keys } from "@/ui/kbd";

import { DESTINATIONS, useCounts } from "./navigation";
import { t } from "./strings";

const ROW =
  "flex h-8 w-full shrink-0 items-center gap-2.5 rounded-md px-2 text-left font-medium text-soft hover:bg-hover";
const LINK = `${ROW} data-[status=active]:bg-pressed data-[status=active]:text-ink`;
const HEADING = "px-2 pt-4 pb-1 text-xs font-medium text-muted";
const WHATEVER_THE_FILTERS = { includeSearch: false };

export function Sidebar() {
  const counts = useCounts();
  const views = useViews();
  const displayOf = useRememberedDisplay();
  const links = (wanted: (typeof DESTINATIONS)[number]["section"]) =>
    DESTINATIONS.filter(({ section }) => section === wanted).map(({ name, to, icon: Icon }) => (
      <Link key={name} to={to} search={displayOf(to)} activeOptions={WHATEVER_THE_FILTERS} className={LINK}>
        <Icon />
        <span className="flex-1">{t.pages[name]}</span>
        {Boolean(counts[name]) && <span className="pr-1 text-xs tabular-nums">{counts[name]}</span>}
      </Link>
    ));

  return (
    <nav aria-label={t.navigation} className="flex h-full w-56 shrink-0 flex-col gap-px p-2.5">
      <WorkspaceSwitcher />
      <button type="button" className={`${ROW} mt-2`} onClick={() => openNewIssue()}>
        <SquarePen />
        <span className="flex-1">{issues.newIssue}</span>
        <Keys binding="c" />
      </button>
      <button type="button" className={ROW} onClick={openPalette}>
        <Search />
        <span className="flex-1">{t.search}</span>
        <Keys binding="$mod+k" />
      </button>
      <button type="button" className={ROW} onClick={toggleChat}>
        <MessageCircle />
        <span className="flex-1">{t.chat}</span>
        <Keys binding="$mod+j" />
      </button>
      <div className="flex min-h-0 flex-1 flex-col gap-px overflow-y-auto">
        {links("mine")}
        <h2 className={HEADING}>{t.work}</h2>
        {links("work")}
        {views.length > 0 && <h2 className={HEADING}>{t.views}</h2>}
        {views.map(({ id, name }) => (
          <Link
            key={id}
            to="/views/$id"
            params={{ id }}
            activeOptions={WHATEVER_THE_FILTERS}
            className={LINK}
          >
            <Layers />
            <span className="truncate">{name}</span>
          </Link>
        ))}
        <h2 className={HEADING}>{t.manage}</h2>
        {links("manage")}
      </div>
      <button type="button" className={`${ROW} max-md:hidden`} onClick={openShortcuts}>
        <Keyboard />
        <span className="flex-1 font-normal">{commands.shortcuts}</span>
        <Keys binding="?" />
      </button>
    </nav>
  );
}
