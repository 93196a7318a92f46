import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import {
  Flag as FlagIcon,
  GitCommitHorizontal,
  GitCompareArrows,
  type LucideIcon,
  RotateCw,
} from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Flag, Issue, Overlap } from "@/api/schema";
import { CheckResults } from "@/features/checks/results";
import { useActiveRuns } from "@/features/runs/queries";
import { shortCommit } from "@/lib/format";
import { currentLanguage } from "@/lib/preferences";
import { Button } from "@/ui/button";
import { Sentence } from "@/ui/sentence";

import { t } from "./strings";
import { type Work, flagsOf } from "./work";
import { checkAgain } from "./work-menu";

const FEW_FLAGS = 3;

interface Props {
  issue: Issue;
  work: Work;
}

/** Each check's result, and what to do if that leaves a doubt. */
export function Checks({ issue, work }: Props) {
  const busy = useActiveRuns().some(({ issue_id }) => issue_id === issue.id);
  const outdated = work.open && (work.checks === "stale" || work.checks === "pending");
  return (
    <>
      <CheckResults results={work.results} />
      {work.checks === "none" && (
        <p className="px-2 py-1 text-muted">
          {t.doubts.none}{" "}
          {issue.project_id && (
            <Link
              to="/projects/$id"
              params={{ id: issue.project_id }}
              hash="review"
              className="text-link-inline"
            >
              {t.addChecks}
            </Link>
          )}
        </p>
      )}
      {outdated && !busy && (
        <Button className="mx-2 my-1" onClick={() => checkAgain(issue, work)}>
          <RotateCw className="size-3.5" />
          {t.checkAgain}
        </Button>
      )}
    </>
  );
}

export function hasWarnings(work: Work): boolean {
  const any = work.branches.some(
    (branch) => branch.foreign_commit || branch.flags.length + branch.overlaps.length > 0,
  );
  return any || work.conflicts.length > 0;
}

/** What passing checks do not rule out. */
export function Warnings({ issue, work, onFile }: Props & { onFile?: (path: string) => void }) {
  const [all, setAll] = useState(false);
  // A changed script can hide anything, whereas most changed tests are honest.
  const flags = flagsOf(work).toSorted(
    (a, b) => Number(a.kind === "test_file") - Number(b.kind === "test_file"),
  );
  const overlaps = joinOverlaps(
    work.branches.flatMap((branch) => branch.overlaps),
    issue,
  ).filter(({ issue_id }) => work.branch || issue_id !== issue.id);
  return (
    <ul>
      {work.conflicts.length > 0 && (
        <Warning icon={GitCompareArrows} grave detail={work.conflicts.join(", ")}>
          {t.branchesConflict}
        </Warning>
      )}
      {work.branch?.foreign_commit && (
        <Warning icon={GitCommitHorizontal} detail={shortCommit(work.branch.foreign_commit)}>
          {t.foreignCommit}
        </Warning>
      )}
      {flags.slice(0, all ? undefined : FEW_FLAGS).map((flag, at) => (
        <Warning
          key={at}
          icon={FlagIcon}
          grave={flag.kind === "check_script"}
          detail={<Sentence>{flagText(flag)}</Sentence>}
        >
          <Link
            to="/issues/$key/review"
            params={{ key: issue.identifier }}
            search={{ branch: work.id, file: flag.path }}
            onClick={() => onFile?.(flag.path)}
            className="font-mono text-xs hover:underline"
          >
            {flag.path}
          </Link>
        </Warning>
      ))}
      {!all && flags.length > FEW_FLAGS && (
        <li className="py-1 pl-7.5">
          <button type="button" className="text-xs text-muted hover:text-ink" onClick={() => setAll(true)}>
            {t.moreFlags(flags.length - FEW_FLAGS)}
          </button>
        </li>
      )}
      {overlaps.map((overlap, at) => (
        <OverlapWarning key={at} overlap={overlap} own={overlap.issue_id === issue.id} />
      ))}
    </ul>
  );
}

/** One for each other issue, however many branches the two have. */
function joinOverlaps(overlaps: Overlap[], issue: Issue): Overlap[] {
  const joined = new Map<string, Overlap>();
  for (const overlap of overlaps) {
    const key = overlap.issue_id === issue.id ? overlap.branch : overlap.issue_id;
    const both = [joined.get(key) ?? overlap, overlap];
    const all = (list: "files" | "conflicts") => [...new Set(both.flatMap((one) => one[list] ?? []))];
    const kind = both.some((one) => one.kind === "conflict") ? "conflict" : "same_files";
    joined.set(key, { ...overlap, kind, files: all("files"), conflicts: all("conflicts") });
  }
  return [...joined.values()];
}

/** The server's sentence says more, but it is English. */
export const flagText = ({ kind, text }: Flag) => (currentLanguage() === "en" ? text : t.flags[kind]);

function OverlapWarning({ overlap, own }: { overlap: Overlap; own: boolean }) {
  const { kind, issue_identifier: key, issue_title: title, branch, files, conflicts } = overlap;
  return (
    <Warning
      icon={GitCompareArrows}
      grave={kind === "conflict"}
      detail={(conflicts?.length ? conflicts : files).join(", ")}
    >
      {t.overlaps[kind]}{" "}
      {own ? (
        <code className="font-mono text-xs">{branch}</code>
      ) : (
        <Link to="/issues/$key" params={{ key }} title={title} className="text-link-inline">
          {key}
        </Link>
      )}
    </Warning>
  );
}

function Warning(props: { icon: LucideIcon; grave?: boolean; detail: ReactNode; children: ReactNode }) {
  const { icon: Icon, grave, detail, children } = props;
  return (
    <li className="flex gap-2 px-2 py-1">
      <Icon className={clsx("mt-[3px] size-3.5", grave ? "text-danger" : "text-warning")} />
      <div className="min-w-0 wrap-anywhere">
        <p>{children}</p>
        <p className="line-clamp-3 text-xs text-muted">{detail}</p>
      </div>
    </li>
  );
}
