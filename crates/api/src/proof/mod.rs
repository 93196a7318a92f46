//! The evidence that comes with an issue's branches: checks, flags, overlaps and reviews.

mod check;
mod demands;
mod diff;
mod review;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::check::*;
pub use self::demands::*;
pub use self::diff::*;
pub use self::review::*;
use crate::{AgentId, ChangeKind, ChangedFile, IssueId, Timestamp};

/// All that a reviewer is shown beside the diff.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Proof {
    /// Null until a run has left commits.
    pub summary: Option<ProofSummary>,
    /// The project's, then the issue's own.
    pub checks: Vec<Check>,
    /// Those with commits of their own, one for each agent and repository, the last to move first.
    pub branches: Vec<BranchProof>,
    /// The temporary merge, if several branches are open in one repository. Of several such, the worst.
    pub combined: Option<CombinedProof>,
    pub reviewers: Vec<Reviewer>,
    /// The newest 100, oldest first.
    pub reviews: Vec<Review>,
}

/// What a card shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ProofSummary {
    /// The worst among its open branches and their merge.
    pub checks: CheckState,
    pub flag_count: i64,
    pub overlap: Option<OverlapKind>,
    /// Of the present commits: `changes_requested` if that is anyone's last word.
    pub verdict: Option<Verdict>,
    pub additions: i64,
    pub deletions: i64,
}

keyword! {
    /// Only an `open` branch is checked, reviewed and merged.
    pub enum BranchState { Open, SetAside, Merged }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BranchProof {
    pub name: String,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub repository_url: String,
    pub state: BranchState,
    pub commit: String,
    /// Where it left its base. Empty if the repository had no commit.
    pub base_commit: String,
    /// A commit that someone else has put on the branch. Results are stale until a run takes it in.
    pub foreign_commit: Option<String>,
    /// The branch against its base; at most 1,000 are listed.
    pub files: Vec<ChangedFile>,
    pub file_count: i64,
    pub checks: CheckState,
    /// One for each check, and one for the agent's paths if it is limited to some.
    pub results: Vec<CheckReport>,
    pub flags: Vec<Flag>,
    pub overlaps: Vec<Overlap>,
    /// What the caller last reviewed, or else what anyone did.
    pub last_reviewed_commit: Option<String>,
    pub machine_name: String,
    /// Diffs that are not stored, pushing and merging need the machine.
    pub machine_online: bool,
    pub patch_stored: bool,
    /// The repository is a path on the machine, so Muster can merge into it.
    pub is_local: bool,
    /// It is local, and the caller owns that machine.
    pub can_merge: bool,
    pub moved_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CombinedProof {
    pub repository_url: String,
    pub checks: CheckState,
    pub results: Vec<CheckReport>,
    /// The files that keep the branches from merging.
    pub conflicts: Vec<String>,
}

keyword! {
    pub enum FlagKind { TestFile, CheckScript }
}

/// A change that could make a check pass without the work being right.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Flag {
    pub kind: FlagKind,
    pub path: String,
    pub change: ChangeKind,
    /// Such as `changes the script "test", which the check tests calls`.
    pub text: String,
}

keyword! {
    #[derive(PartialOrd, Ord)]
    pub enum OverlapKind { SameFiles, Conflict }
}

/// Another open branch, of this issue or another, that touches the same files.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Overlap {
    pub kind: OverlapKind,
    pub issue_id: IssueId,
    pub issue_identifier: String,
    pub issue_title: String,
    pub branch: String,
    /// At most 100.
    pub files: Vec<String>,
    /// Null if no machine has both branches to try their merge.
    pub conflicts: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateBranch {
    /// Leave the branch out of checks, reviews and merges, until its agent adds to it.
    pub set_aside: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeBranches {
    /// The heads that the caller saw, refused with `commit_moved` if one no longer is. Every open branch if empty.
    #[serde(default)]
    pub commits: Vec<String>,
    /// Without this, checks that have not passed refuse it with `checks_not_passed`.
    #[serde(default)]
    pub despite_checks: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Merged {
    /// The branch that was updated; with several repositories, the last.
    pub base: String,
    pub commit: String,
    /// False while the issue has another branch to merge, or a run at work.
    pub closed: bool,
}
