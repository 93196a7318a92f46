import clsx from "clsx";
import { FileMinus, FilePen, FilePlus, FileSymlink } from "lucide-react";

import type { ChangeKind } from "@/api/schema";

import { t } from "./strings";

const LOOKS = {
  added: { icon: FilePlus, colour: "text-success" },
  modified: { icon: FilePen, colour: "text-muted" },
  deleted: { icon: FileMinus, colour: "text-danger" },
  renamed: { icon: FileSymlink, colour: "text-muted" },
};

export function ChangeIcon({ change }: { change: ChangeKind }) {
  const { icon: Icon, colour } = LOOKS[change];
  return <Icon role="img" aria-label={t.changes[change]} className={clsx("size-3.5", colour)} />;
}

export function LineCounts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="shrink-0 text-xs whitespace-nowrap tabular-nums">
      <span className="text-success">+{additions.toLocaleString("en")}</span>{" "}
      <span className="text-danger">−{deletions.toLocaleString("en")}</span>
    </span>
  );
}
