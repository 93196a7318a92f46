import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import type { ComponentProps } from "react";

import type { Issue } from "@/api/schema";
import { openEditor } from "@/features/issues/actions";
import type { Field } from "@/features/issues/fields";

import { useDraggable, useIsDragged } from "./drag";
import { useIsPicked } from "./pick-box";
import { pointAt, useHasCursor, useIssueLink } from "./selection";

/** An issue's line in a list or table. */
export function IssueRow({ issue, className, ...props }: ComponentProps<"div"> & { issue: Issue }) {
  const hasCursor = useHasCursor(issue.id);
  return (
    <div
      {...props}
      ref={useDraggable(issue)}
      onPointerMove={() => pointAt(issue.id)}
      className={clsx(
        "group relative flex h-10 items-center border-b border-line/60 select-none",
        useIsPicked(issue.id) ? "bg-picked" : hasCursor ? "bg-sunken" : "bg-surface",
        useIsDragged(issue.id) && "opacity-40",
        className,
      )}
    />
  );
}

/** Reaches over all of the nearest positioned box, so that a click anywhere else in it opens the issue. */
export function TitleLink({ issue }: { issue: Issue }) {
  return (
    <Link
      {...useIssueLink(issue)}
      className="min-w-0 truncate font-medium outline-none after:absolute after:inset-0 after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2"
    >
      {issue.title}
    </Link>
  );
}

interface EditButtonProps extends ComponentProps<"button"> {
  issue: Issue;
  field: Field;
}

export function EditButton({ issue, field, className, ...props }: EditButtonProps) {
  return (
    <button
      type="button"
      aria-haspopup="dialog"
      {...props}
      onClick={(event) => openEditor([issue], field, event.currentTarget)}
      className={clsx("relative flex items-center hover:bg-pressed", className)}
    />
  );
}
