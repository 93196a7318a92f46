import type { BranchProof, CheckReport, CheckState, Proof } from "@/api/schema";

import { ALL_BRANCHES } from "./search";

/** What is under review: one branch, or the temporary merge of the open ones. */
export interface Work {
  /** The `branch` of the review page's URL. */
  id: string;
  branches: BranchProof[];
  /** Absent for the merge. */
  branch?: BranchProof;
  commits: string[];
  checks: CheckState;
  results: CheckReport[];
  /** The files that keep the branches from merging. */
  conflicts: string[];
  open: boolean;
}

function branchWork(branch: BranchProof): Work {
  const { agent_id: id, commit, checks, results, state } = branch;
  return {
    id,
    branches: [branch],
    branch,
    commits: [commit],
    checks,
    results,
    conflicts: [],
    open: state === "open",
  };
}

/** An agent's merged branch gives way to its next one, which is listed first. */
export function allWork({ branches, combined }: Proof): Work[] {
  const latest = branches.filter(
    (branch) => branch === branches.find(({ agent_id }) => agent_id === branch.agent_id),
  );
  const open = branches.filter(({ state }) => state === "open");
  const merge = combined && {
    id: ALL_BRANCHES,
    branches: open,
    commits: open.map(({ commit }) => commit),
    open: true,
    ...combined,
  };
  return [
    ...latest.map(branchWork).toSorted((a, b) => Number(b.open) - Number(a.open)),
    ...(merge ? [merge] : []),
  ];
}

export const sameCommits = (a: string[], b: string[]) =>
  a.length === b.length && a.every((commit) => b.includes(commit));

/** No check keeps it from being merged. */
export const isClear = ({ checks }: Work) => checks === "passed" || checks === "none";

export const flagsOf = ({ branches }: Work) => branches.flatMap(({ flags }) => flags);
