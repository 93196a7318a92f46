import { useQuery } from "@tanstack/react-query";

import type { BranchProof } from "@/api/schema";
import { repositoryName } from "@/lib/format";
import { Button } from "@/ui/button";

import { PullRequestIcon, isUnsettled } from "./chip";
import { pullRequestsQuery } from "./queries";
import { t } from "./strings";

/** Leads to where a branch gets merged, once it has an open pull request. */
export function PullRequestLink({ issue, branch }: { issue: string; branch: BranchProof }) {
  const { pull_requests: all = [] } = useQuery(pullRequestsQuery(issue)).data ?? {};
  const repository = repositoryName(branch.repository_url).toLowerCase();
  const pull = all.find(
    (one) =>
      one.branch === branch.name &&
      one.repo_name.toLowerCase() === repository &&
      isUnsettled(one) &&
      !one.outside,
  );
  if (!pull) return null;
  return (
    <Button asChild>
      <a href={pull.html_url} target="_blank" rel="noreferrer" aria-label={t.pullRequest(pull.number)}>
        <PullRequestIcon state={pull.state} />#{pull.number}
      </a>
    </Button>
  );
}
