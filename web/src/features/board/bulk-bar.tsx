import { Ellipsis, Trash2, X } from "lucide-react";

import { openPalette } from "@/features/commands/open";
import { openEditor } from "@/features/issues/actions";
import { deleteIssues } from "@/features/issues/edits";
import { FIELD_ICONS } from "@/features/issues/fields";
import { t as issues } from "@/features/issues/strings";
import { Button, IconButton } from "@/ui/button";
import { t as ui } from "@/ui/strings";

import { clearPicked, pickedIssues, useSelection } from "./selection";
import { t } from "./strings";

const FIELDS = ["status", "priority", "assignee", "labels", "project"] as const;

export function BulkBar() {
  const count = useSelection((selection) => (selection.picked.size > 0 ? pickedIssues(selection).length : 0));
  if (count === 0) return null;
  return (
    <div
      role="toolbar"
      data-bulk-bar
      aria-label={t.selection}
      className="floating absolute bottom-5 left-1/2 z-20! flex -translate-x-1/2 items-center p-1.5 md:gap-0.5"
    >
      <span role="status" className="pl-2 font-medium whitespace-nowrap tabular-nums">
        {t.picked(count)}
      </span>
      <IconButton icon={X} label={t.clearSelection} onClick={clearPicked} />
      <span className="mx-1 h-5 border-l" />
      {FIELDS.map((field) => {
        const Icon = FIELD_ICONS[field];
        return (
          <Button
            key={field}
            variant="ghost"
            onClick={(event) => openEditor(pickedIssues(), field, event.currentTarget)}
          >
            <Icon className="text-muted" />
            <span className="max-xl:sr-only">{issues.fields[field]}</span>
          </Button>
        );
      })}
      <IconButton icon={Ellipsis} label={ui.moreActions} onClick={openPalette} />
      <IconButton icon={Trash2} label={issues.delete} onClick={() => void deleteIssues(pickedIssues())} />
    </div>
  );
}
