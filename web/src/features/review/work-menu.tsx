import {
  Archive,
  ArchiveRestore,
  Download,
  GitPullRequestArrow,
  RotateCw,
  SquareTerminal,
} from "lucide-react";
import { toast } from "sonner";

import { api, body, byId } from "@/api/client";
import { write } from "@/api/live";
import type { BranchProof, Issue } from "@/api/schema";
import { shellWord } from "@/lib/format";
import { saveFile } from "@/lib/save-file";
import { copyText } from "@/ui/copy";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toastError } from "@/ui/states";

import { t } from "./strings";
import { type Work, repositoryOf } from "./work";

export function diffOptions(issue: Issue, work: Work, since?: boolean) {
  const which = work.branch ? { agent_id: work.branch.agent_id, since_review: since } : { combined: true };
  return { params: { ...byId(issue.id).params, query: { ...which, repository: repositoryOf(work) } } };
}

const ofBranch = (issue: Issue, { agent_id, repository_url }: BranchProof) => ({
  params: { ...byId(issue.id).params, query: { agent_id, repository: repository_url } },
});

export function savePatch(issue: Issue, work: Work, since?: boolean) {
  body(api.GET("/api/issues/{id}/patch", { ...diffOptions(issue, work, since), parseAs: "blob" })).then(
    (patch) =>
      saveFile(new Blob([patch ?? ""], { type: "application/octet-stream" }), `${issue.identifier}.patch`),
    toastError,
  );
}

/** Any branch's run also checks the merge of them all. */
export function checkAgain(issue: Issue, { branches: [branch] }: Work) {
  write(api.POST("/api/issues/{id}/branch/check", ofBranch(issue, branch!))).then(
    () => toast.success(t.checking),
    toastError,
  );
}

export function updateFromBase(issue: Issue, branch: BranchProof) {
  write(api.POST("/api/issues/{id}/branch/update", ofBranch(issue, branch))).then(
    () => toast.success(t.updating, { description: t.updatingHint(branch.agent_name) }),
    toastError,
  );
}

function setAside(issue: Issue, branch: BranchProof, set_aside: boolean) {
  write(api.PATCH("/api/issues/{id}/branch", { ...ofBranch(issue, branch), body: { set_aside } })).catch(
    toastError,
  );
}

export function WorkMenu({ issue, work, since }: { issue: Issue; work: Work; since?: boolean }) {
  const { branch, open } = work;
  const repo = work.place ? ` --repo ${shellWord(repositoryOf(work))}` : "";
  const checkOut =
    branch &&
    `muster issue checkout ${shellWord(issue.identifier)} --agent ${shellWord(branch.agent_name)}${repo}`;
  return (
    <Menu label={t.branchActions}>
      {branch && open && (
        <MenuItem icon={GitPullRequestArrow} onSelect={() => updateFromBase(issue, branch)}>
          {t.update}
        </MenuItem>
      )}
      {open && (
        <MenuItem icon={RotateCw} disabled={work.checks === "none"} onSelect={() => checkAgain(issue, work)}>
          {t.checkAgain}
        </MenuItem>
      )}
      {open && <MenuSeparator />}
      <MenuItem icon={Download} onSelect={() => savePatch(issue, work, since)}>
        {t.savePatch}
      </MenuItem>
      {checkOut && (
        <MenuItem icon={SquareTerminal} onSelect={() => void copyText(checkOut)}>
          {t.copyCheckout}
        </MenuItem>
      )}
      {branch && branch.state !== "merged" && (
        <MenuItem icon={open ? Archive : ArchiveRestore} onSelect={() => setAside(issue, branch, open)}>
          {open ? t.setAside : t.bringBack}
        </MenuItem>
      )}
    </Menu>
  );
}
