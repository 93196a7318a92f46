import { type Range, defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ChevronRight, EllipsisVertical } from "lucide-react";
import { type ReactNode, memo, useCallback, useEffect, useEffectEvent, useMemo, useRef } from "react";

import { ChangeIcon, LineCounts } from "@/features/runs/file-change";
import { Badge } from "@/ui/states";

import { CodeLine } from "./code-line";
import type { Anchor, FileDiff } from "./patch";
import { type Layout, type Row, arrange, linesOf } from "./rows";
import { t } from "./strings";

const HEIGHTS: Record<Row["type"], number> = { file: 40, blank: 52, gap: 28, line: 20, pair: 20, notes: 120 };

/** Where to scroll to. A new object scrolls again. */
export interface Destination {
  path: string;
}

interface DiffViewProps {
  files: FileDiff[];
  layout: Layout;
  folded: ReadonlySet<string>;
  onFold: (path: string, folded: boolean) => void;
  destination?: Destination;
  /** Told which file is at the top. */
  onReach: (path: string) => void;
  /** The end of a file's heading. */
  renderFile: (file: FileDiff) => ReactNode;
  /** The keys of the anchors that `renderNotes` has something for. */
  noted: ReadonlySet<string>;
  renderNotes: (anchor: Anchor) => ReactNode;
  /** Must keep its identity, or every line is drawn again on each frame of a scroll. */
  onComment?: (anchor: Anchor) => void;
}

/** Any number of files in one scroller, of which only the rows in sight are on the page. */
export function DiffView(props: DiffViewProps) {
  const { files, layout, folded, noted, destination, onReach } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useMemo(() => arrange(files, { layout, folded, noted }), [files, layout, folded, noted]);
  const headings = useMemo(() => rows.flatMap(({ type }, at) => (type === "file" ? at : [])), [rows]);
  const headingOver = useCallback((index: number) => headings.findLast((at) => at <= index) ?? 0, [headings]);

  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.key, [rows]),
    estimateSize: (index) => HEIGHTS[rows[index]!.type],
    rangeExtractor: useCallback(
      (range: Range) =>
        [...new Set([headingOver(range.startIndex), ...defaultRangeExtractor(range)])].toSorted(
          (a, b) => a - b,
        ),
      [headingOver],
    ),
    overscan: 12,
  });
  const items = list.getVirtualItems();
  const pinned = headingOver(list.range?.startIndex ?? 0);
  const reached = rows[pinned]?.file.path;
  useEffect(() => {
    if (reached) onReach(reached);
  }, [reached, onReach]);

  const travel = useEffectEvent((to: Destination) => {
    const heading = rows.findIndex(({ file }) => file.path === to.path);
    if (heading >= 0) list.scrollToIndex(heading, { align: "start" });
  });
  useEffect(() => {
    if (destination) travel(destination);
  }, [destination]);

  // The other layout has other rows, among which to find the line that was at the top.
  const top = useRef<Row>(undefined);
  const findAgain = useEffectEvent(() => {
    const was = top.current;
    const [line] = was ? linesOf(was) : [];
    const index = rows.findIndex((row) => (line ? linesOf(row).includes(line) : row.key === was?.key));
    if (index > 0) list.scrollToIndex(index, { align: "start" });
  });
  useEffect(() => findAgain(), [layout]);
  useEffect(() => {
    top.current = rows[list.range?.startIndex ?? 0];
  });

  // With room under a short last file, it too can come to the top.
  const lastHeading = list.measurementsCache[headings.at(-1) ?? 0]?.start ?? 0;
  const height = Math.max(list.getTotalSize(), lastHeading + (list.scrollRect?.height ?? 0));

  // Folding the file that one is in the middle of would leave one in the middle of another.
  const pinnedIsFolded = reached !== undefined && folded.has(reached);
  const holdPlace = () => !pinnedIsFolded && list.scrollToIndex(pinned, { align: "start" });

  return (
    <div
      ref={scroller}
      role="region"
      aria-label={t.changes}
      // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls with the keys.
      tabIndex={0}
      className="min-h-0 flex-1 overflow-y-auto [overflow-anchor:none]"
    >
      <div className="relative" style={{ height }}>
        {items.map(({ key, index, start }) => (
          <div
            key={key}
            ref={list.measureElement}
            data-index={index}
            style={index === pinned ? undefined : { top: start }}
            className={index === pinned ? "sticky top-0 z-10" : "absolute inset-x-0 contain-layout"}
            onClickCapture={index === pinned ? (event) => isControl(event.target) && holdPlace() : undefined}
          >
            <RowView row={rows[index]!} view={props} />
          </div>
        ))}
      </div>
    </div>
  );
}

const isControl = (target: EventTarget) =>
  target instanceof Element && target.closest("button, label") !== null;

const RowView = memo(function RowView({ row, view }: { row: Row; view: DiffViewProps }) {
  const { onComment } = view;
  switch (row.type) {
    case "file":
      return <Heading file={row.file} view={view} />;
    case "blank":
      return <p className="px-4 py-4 text-muted">{row.file.binary ? t.binary : t.blank[row.file.change]}</p>;
    case "gap":
      return (
        <p className="flex h-7 items-center gap-2 bg-accent/6 pl-5 text-xs text-muted">
          <EllipsisVertical className="size-3.5" />
          <span className="shrink-0">{t.unchanged(row.skipped)}</span>
          <code className="truncate pr-3 font-mono">{row.heading}</code>
        </p>
      );
    case "line":
      return <CodeLine line={row.line} onComment={onComment} />;
    case "pair":
      return (
        <div className="grid grid-cols-2 divide-x">
          <CodeLine line={row.old} side="old" onComment={onComment} />
          <CodeLine line={row.new} side="new" onComment={onComment} />
        </div>
      );
    case "notes":
      return <div className="border-y bg-sunken px-3 py-2.5 md:pl-14">{view.renderNotes(row.anchor)}</div>;
  }
});

function Heading({ file, view }: { file: FileDiff; view: DiffViewProps }) {
  const { path, previous_path: from, change, mode } = file;
  const folded = view.folded.has(path);
  const name = path.lastIndexOf("/") + 1;
  return (
    <div className="flex h-10 items-center gap-2.5 border-b bg-sunken pr-3 pl-2 shadow-[0_-1px_var(--color-line)]">
      <h2 className="flex min-w-0">
        <button
          type="button"
          title={from ? `${from} → ${path}` : path}
          aria-expanded={!folded}
          onClick={() => view.onFold(path, !folded)}
          className="flex h-8 min-w-0 items-center gap-1.5 font-mono text-xs whitespace-nowrap"
        >
          <ChevronRight className={clsx("size-3.5 text-muted", !folded && "rotate-90")} />
          <ChangeIcon change={change} />
          <span className="flex min-w-0">
            <span className="shrink-[999] truncate text-muted">
              {from && `${from} → `}
              {path.slice(0, name)}
            </span>
            <span className="truncate font-medium">{path.slice(name)}</span>
          </span>
        </button>
      </h2>
      {!file.binary && <LineCounts {...file} />}
      {mode && <Badge tone="warning">{t.modes[mode] ?? mode}</Badge>}
      {view.renderFile(file)}
    </div>
  );
}
