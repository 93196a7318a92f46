import { Activity, Bot, FolderGit2, Monitor, Settings, SquareKanban } from "lucide-react";

/** The sidebar's entries, which are also the palette's "Go to" commands. */
export const DESTINATIONS = [
  { name: "issues", to: "/issues", icon: SquareKanban, keys: "g i" },
  { name: "runs", to: "/runs", icon: Activity, keys: "g r" },
  { name: "projects", to: "/projects", icon: FolderGit2, keys: "g p" },
  { name: "agents", to: "/agents", icon: Bot, keys: "g a" },
  { name: "machines", to: "/machines", icon: Monitor, keys: "g m" },
  { name: "settings", to: "/settings/{-$section}", icon: Settings, keys: "g s" },
] as const;
