import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";

import { ChangeIcon } from "@/features/runs/file-change";
import { Input } from "@/ui/form";
import { t as ui } from "@/ui/strings";

import type { FileDiff } from "./patch";
import { t } from "./strings";
import { treeRows } from "./tree";

const ROW_PX = 28;
const NONE_CLOSED = new Set<string>();

interface FileTreeProps {
  files: FileDiff[];
  current?: string;
  onPick: (path: string) => void;
  /** The end of a file's row. */
  renderMarks: (file: FileDiff) => ReactNode;
}

export function FileTree({ files, current, onPick, renderMarks }: FileTreeProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState("");
  const [closed, setClosed] = useState(NONE_CLOSED);
  const rows = useMemo(() => {
    const wanted = search.trim().toLowerCase();
    const matching = files.filter(({ path }) => path.toLowerCase().includes(wanted));
    return treeRows(matching, wanted ? NONE_CLOSED : closed);
  }, [files, search, closed]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 8,
  });
  const currentIndex = rows.findIndex(({ path }) => path === current);
  useEffect(() => {
    if (currentIndex >= 0) list.scrollToIndex(currentIndex);
  }, [currentIndex, list]);

  function toggle(directory: string) {
    const next = new Set(closed);
    if (!next.delete(directory)) next.add(directory);
    setClosed(next);
  }

  return (
    <nav aria-label={t.files} className="flex min-h-0 flex-1 flex-col">
      <div className="p-2">
        <Input
          type="search"
          aria-label={t.findFile}
          placeholder={t.findFile}
          className="border-line! py-1!"
          value={search}
          onValue={setSearch}
        />
      </div>
      <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto px-2 pb-2">
        {rows.length === 0 && <p className="p-2 text-muted">{ui.noMatches}</p>}
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const { path, name, depth, file } = rows[index]!;
            return (
              <button
                key={path}
                type="button"
                title={path}
                aria-current={path === current || undefined}
                aria-expanded={file ? undefined : !closed.has(path)}
                onClick={() => (file ? onPick(path) : toggle(path))}
                style={{ top: start, paddingLeft: 6 + depth * 12 }}
                className={clsx(
                  "absolute inset-x-0 flex h-7 items-center gap-1.5 rounded-md pr-1.5 text-left",
                  path === current ? "bg-pressed font-medium" : "text-soft hover:bg-hover",
                )}
              >
                {file ? (
                  <ChangeIcon change={file.change} />
                ) : (
                  <ChevronRight className={clsx("size-3.5 text-muted", !closed.has(path) && "rotate-90")} />
                )}
                <span className="flex-1 truncate">{name}</span>
                {file && renderMarks(file)}
              </button>
            );
          })}
        </div>
      </div>
    </nav>
  );
}
