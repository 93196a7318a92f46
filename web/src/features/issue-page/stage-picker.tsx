import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import type { Issue } from "@/api/schema";
import { editIssues } from "@/features/issues/edits";
import { childrenQuery } from "@/features/issues/queries";
import { Picker } from "@/ui/picker";

import { t } from "./strings";

/** Offers the stages that its siblings are in, and the one after the last. */
export function StagePicker({
  issue,
  parent,
  children,
}: {
  issue: Issue;
  parent: string;
  children: ReactNode;
}) {
  const used = useQuery(childrenQuery(parent)).data?.flatMap(({ stage }) => stage ?? []) ?? [];
  const stages = [...new Set([1, ...used, Math.max(0, ...used) + 1])].toSorted((a, b) => a - b);
  return (
    <Picker
      label={t.changeStage}
      trigger={children}
      options={[
        { value: "", label: t.noStage },
        ...stages.map((stage) => ({ value: String(stage), label: t.stage(stage) })),
      ]}
      value={String(issue.stage ?? "")}
      onPick={(stage) => void editIssues([issue], { stage: Number(stage) || null })}
    />
  );
}
