import { Flag, GitCompareArrows, MessageSquareWarning, ThumbsUp } from "lucide-react";
import type { ReactNode } from "react";

import type { Issue, ProofSummary } from "@/api/schema";
import { CheckIcon, checksLabel } from "@/features/checks/looks";
import { Chip } from "@/features/fields/chips";
import { catalogue, plural } from "@/lib/i18n";

/** Apart from `strings.ts`, as the board downloads this. */
export const t = catalogue(
  {
    flags: (count: number) => plural(count, "flag"),
    flagsHint: "Tests, or the scripts that checks call, were changed",
    overlaps: { same_files: "Overlaps", conflict: "Conflicts" },
    overlapHint: "Another open branch changes the same files",
    verdicts: { approved: "Approved", changes_requested: "Changes requested" },
  },
  {
    flags: (count) => `${count} 处需留意`,
    flagsHint: "测试或检查所调用的脚本被改动",
    overlaps: { same_files: "有重叠", conflict: "有冲突" },
    overlapHint: "另一个未合并的分支改动了相同的文件",
    verdicts: { approved: "已批准", changes_requested: "要求修改" },
  },
);

export const VERDICT_ICONS: Record<"approved" | "changes_requested", ReactNode> = {
  approved: <ThumbsUp className="size-3.5 text-success" />,
  changes_requested: <MessageSquareWarning className="size-3.5 text-warning" />,
};

/** How far an issue's result can be trusted, for its card or row. A closed issue's no longer matters. */
export function ProofChips({ issue }: { issue: Issue }) {
  const closed = issue.status_category === "done" || issue.status_category === "cancelled";
  return issue.proof && !closed && <Evidence {...issue.proof} />;
}

function Evidence({ checks, flag_count: flags, overlap, verdict }: ProofSummary) {
  return (
    <>
      <Chip icon={<CheckIcon state={checks} />}>{checksLabel(checks)}</Chip>
      {flags > 0 && (
        <Chip title={t.flagsHint} icon={<Flag className="size-3 text-warning" />}>
          {t.flags(flags)}
        </Chip>
      )}
      {overlap && (
        <Chip
          title={t.overlapHint}
          icon={
            <GitCompareArrows
              className={`size-3 ${overlap === "conflict" ? "text-danger" : "text-warning"}`}
            />
          }
        >
          {t.overlaps[overlap]}
        </Chip>
      )}
      {verdict && <Chip icon={VERDICT_ICONS[verdict]}>{t.verdicts[verdict]}</Chip>}
    </>
  );
}
