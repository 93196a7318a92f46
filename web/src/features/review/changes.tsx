import { useNavigate, useSearch } from "@tanstack/react-router";
import { Check, Flag, MessageSquare } from "lucide-react";
import { useMemo, useState } from "react";

import type { Issue, Proof } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { type Destination, DiffView } from "@/features/diff/diff-view";
import { FileTree } from "@/features/diff/file-tree";
import { type Anchor, type FileDiff, anchorKey, fingerprint } from "@/features/diff/patch";
import { useDraft } from "@/lib/drafts";
import { Checkbox } from "@/ui/form";
import { Badge } from "@/ui/states";

import { type Note, type ReviewDraft, isInPlace, lineAt } from "./draft";
import { flagText } from "./evidence";
import { DraftNote, NoteEditor, SentNote } from "./notes";
import { t } from "./strings";
import { useLayout } from "./toolbar";
import { type Work, flagsOf } from "./work";

type Reading = ReturnType<typeof useReading>;

/** Where the reader is, and which files they have put behind them. */
export function useReading(issue: Issue, work: Work, files: FileDiff[], onTravel: () => void) {
  const navigate = useNavigate({ from: "/issues/$key/review" });
  const { file: linked } = useSearch({ from: "/issues/$key/review" });
  const [destination, setDestination] = useState<Destination>();
  const [current, setCurrent] = useState<string>();
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const [marks, setMarks] = useDraft<Record<string, number>>(`viewed.${issue.id}.${work.id}`);

  // A mark lapses when its file changes. Nothing tells whether a binary one has, so it takes none.
  const viewed = useMemo(
    () =>
      new Set(
        files
          .filter((file) => marks?.[file.path] !== undefined && marks[file.path] === fingerprint(file))
          .map(({ path }) => path),
      ),
    [files, marks],
  );
  const folded = useMemo(
    () => new Set(files.map(({ path }) => path).filter((path) => toggled[path] ?? viewed.has(path))),
    [files, toggled, viewed],
  );
  const fold = (path: string, is: boolean) => setToggled((sofar) => ({ ...sofar, [path]: is }));

  function travel(path: string) {
    fold(path, false);
    setDestination({ path });
    onTravel();
  }
  const [followed, setFollowed] = useState<string>();
  if (linked !== followed) {
    setFollowed(linked);
    if (linked !== undefined) travel(linked);
  }

  return {
    destination,
    current,
    setCurrent,
    viewed,
    folded,
    fold,
    travel,
    scrollTo: (path: string) => setDestination({ path }),
    open(file: string) {
      // The URL may name it already.
      travel(file);
      void navigate({ search: (search) => ({ ...search, file }), replace: true });
    },
    mark(file: FileDiff, is: boolean) {
      const { [file.path]: _, ...others } = marks ?? {};
      setMarks(is ? { ...others, [file.path]: fingerprint(file) } : others);
      fold(file.path, is);
    },
  };
}

interface Props {
  work: Work;
  files: FileDiff[];
  reading: Reading;
  draft: ReviewDraft;
}

export function Files({ work, files, reading, draft }: Props) {
  const flagged = new Set(flagsOf(work).map(({ path }) => path));
  if (files.length === 0) return null;
  return (
    <FileTree
      files={files}
      current={reading.current}
      onPick={reading.open}
      renderMarks={({ path }) => (
        <>
          {draft.notes.some((note) => note.path === path) && (
            <MessageSquare role="img" aria-label={t.unsent} className="size-3.5 text-link" />
          )}
          {flagged.has(path) && <Flag role="img" aria-label={t.lookAt} className="size-3.5 text-warning" />}
          {reading.viewed.has(path) && (
            <Check role="img" aria-label={t.viewed} className="size-3.5 text-muted" />
          )}
        </>
      )}
    />
  );
}

export function Changes({
  judging,
  proof,
  since,
  work,
  files,
  reading,
  draft,
}: Props & { proof: Proof; since: boolean; judging: boolean }) {
  const [editing, setEditing] = useState<Anchor>();
  // The verdict takes the comment that is being written with it.
  if (judging && editing) setEditing(undefined);
  const at = files.findIndex(({ path }) => path === reading.current);
  const step = (by: number) => files[at + by] && reading.scrollTo(files[at + by]!.path);
  function finishFile() {
    const file = files[at]!;
    const is = !reading.viewed.has(file.path);
    reading.mark(file, is);
    step(Number(is));
  }
  useCommands([
    { group: t.review, label: t.nextFile, keys: "j", run: () => step(1) },
    { group: t.review, label: t.previousFile, keys: "k", run: () => step(-1) },
    {
      group: t.review,
      label: t.markViewed,
      keys: "v",
      available: () => at >= 0 && !files[at]!.binary,
      run: finishFile,
    },
  ]);

  // The old side of a diff since the last review is not the one that these were written on.
  const sent = proof.reviews
    .filter(
      ({ commits }) => commits.length > 0 && commits.every(({ commit }) => work.commits.includes(commit)),
    )
    .flatMap((review) =>
      review.comments.map(({ side = "new", ...comment }) => ({ ...comment, side, review })),
    )
    .filter(({ side }) => !since || side === "new");
  const notes = useMemo(() => draft.notes.filter((note) => isInPlace(note, files)), [draft.notes, files]);
  // As one string, so that typing a comment does not have the rows arranged again.
  const keys = [...new Set([...sent, ...notes, ...(editing ? [editing] : [])].map(anchorKey))]
    .toSorted()
    .join("\0");
  const noted = useMemo(() => new Set(keys ? keys.split("\0") : []), [keys]);

  function renderNotes(anchor: Anchor) {
    const isHere = (other: Anchor) => anchorKey(other) === anchorKey(anchor);
    const blank = (): Note => ({
      ...anchor,
      text: "",
      quote: lineAt(files, anchor) ?? "",
      sinceReview: since && anchor.side === "old",
    });
    const note = notes.find(isHere);
    return (
      <div className="space-y-2">
        {sent.filter(isHere).map(({ review, text }, index) => (
          <SentNote key={index} review={review} text={text} />
        ))}
        {editing && isHere(editing) ? (
          <NoteEditor note={note ?? blank()} onChange={draft.put} onClose={() => setEditing(undefined)} />
        ) : (
          note && <DraftNote note={note} onChange={draft.put} onEdit={() => setEditing(anchor)} />
        )}
      </div>
    );
  }

  function renderFile(file: FileDiff) {
    const flag = flagsOf(work).find(({ path }) => path === file.path);
    return (
      <>
        {flag && (
          <span title={flagText(flag)} className="flex">
            <Badge tone={flag.kind === "check_script" ? "danger" : "warning"}>
              <Flag className="size-3" />
              <span className="max-md:sr-only">{t.flagKinds[flag.kind]}</span>
            </Badge>
          </span>
        )}
        {!file.binary && (
          <div className="ml-auto shrink-0 text-xs">
            <Checkbox
              label={t.viewed}
              checked={reading.viewed.has(file.path)}
              onChange={(is) => reading.mark(file, is)}
            />
          </div>
        )}
      </>
    );
  }

  return (
    <DiffView
      {...{ files, noted, renderNotes, renderFile }}
      layout={useLayout()}
      folded={reading.folded}
      onFold={reading.fold}
      destination={reading.destination}
      onReach={reading.setCurrent}
      onComment={work.open ? setEditing : undefined}
    />
  );
}
