import {
  Activity,
  BookOpen,
  Bot,
  ChartColumn,
  CircleUserRound,
  FolderGit2,
  Inbox,
  Monitor,
  Settings,
  SquareKanban,
  Users,
  Workflow,
} from "lucide-react";

import { useUnreadCount } from "@/features/inbox/count";
import { useActiveRuns } from "@/features/runs/queries";

/** The sidebar's entries, by section. They are also the palette's "Go to" commands. */
export const DESTINATIONS = [
  { section: "mine", name: "inbox", to: "/inbox", icon: Inbox, keys: "g n" },
  { section: "mine", name: "myIssues", to: "/my-issues/{-$tab}", icon: CircleUserRound, keys: "g y" },
  { section: "work", name: "issues", to: "/issues", icon: SquareKanban, keys: "g i" },
  { section: "work", name: "projects", to: "/projects", icon: FolderGit2, keys: "g p" },
  { section: "work", name: "autopilots", to: "/autopilots", icon: Workflow, keys: "g o" },
  { section: "work", name: "runs", to: "/runs", icon: Activity, keys: "g r" },
  { section: "manage", name: "agents", to: "/agents", icon: Bot, keys: "g a" },
  { section: "manage", name: "squads", to: "/squads", icon: Users, keys: "g q" },
  { section: "manage", name: "skills", to: "/skills", icon: BookOpen, keys: "g k" },
  { section: "manage", name: "machines", to: "/machines", icon: Monitor, keys: "g m" },
  { section: "manage", name: "usage", to: "/usage/{-$tab}", icon: ChartColumn, keys: "g u" },
  { section: "manage", name: "settings", to: "/settings/{-$section}", icon: Settings, keys: "g s" },
] as const;

type Name = (typeof DESTINATIONS)[number]["name"];

/** The numbers beside the entries. */
export function useCounts(): Partial<Record<Name, number>> {
  return { inbox: useUnreadCount(), runs: useActiveRuns().length };
}
