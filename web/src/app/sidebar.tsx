import { Link } from "@tanstack/react-router";
import { Keyboard, Search, SquarePen } from "lucide-react";

import { openPalette, openShortcuts } from "@/features/commands/open";
import { t as commands } from "@/features/commands/strings";
import { openNewIssue } from "@/features/issues/new-issue";
import { t as issues } from "@/features/issues/strings";
import { useActiveRuns } from "@/features/runs/queries";
import { WorkspaceSwitcher } from "@/features/workspace/switcher";
import { Keys } from "@/ui/kbd";

import { DESTINATIONS } from "./navigation";
import { t } from "./strings";

const ROW =
  "flex h-8 w-full items-center gap-2.5 rounded-md px-2 text-left font-medium text-soft hover:bg-hover";

export function Sidebar() {
  const activeRuns = useActiveRuns().length;
  return (
    <nav aria-label={t.navigation} className="flex h-full w-56 shrink-0 flex-col gap-px p-2.5">
      <WorkspaceSwitcher />
      <button type="button" className={`${ROW} mt-2`} onClick={() => openNewIssue()}>
        <SquarePen />
        <span className="flex-1">{issues.newIssue}</span>
        <Keys binding="c" />
      </button>
      <button type="button" className={`${ROW} mb-3`} onClick={openPalette}>
        <Search />
        <span className="flex-1">{t.search}</span>
        <Keys binding="$mod+k" />
      </button>
      {DESTINATIONS.map(({ name, to, icon: Icon }) => (
        <Link
          key={name}
          to={to}
          className={`${ROW} data-[status=active]:bg-pressed data-[status=active]:text-ink`}
        >
          <Icon />
          <span className="flex-1">{t.pages[name]}</span>
          {name === "runs" && activeRuns > 0 && (
            <span className="pr-1 text-xs tabular-nums">{activeRuns}</span>
          )}
        </Link>
      ))}
      <button type="button" className={`${ROW} mt-auto max-md:hidden`} onClick={openShortcuts}>
        <Keyboard />
        <span className="flex-1 font-normal">{commands.shortcuts}</span>
        <Keys binding="?" />
      </button>
    </nav>
  );
}
