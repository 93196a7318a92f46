use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    AgentId, ChatId, CommentId, FiringId, IssueId, MachineId, ModelUsage, RunId, RuntimeId, SquadId,
    Timestamp, UserId, WorkspaceId,
};

keyword! {
    /// A queued run shows as `waiting_local_directory` while another works in its directory.
    pub enum RunStatus { Queued, WaitingLocalDirectory, Dispatched, Running, Completed, Failed, Cancelled }
}

impl RunStatus {
    pub const ACTIVE: [Self; 3] = [Self::Queued, Self::Dispatched, Self::Running];
    /// A daemon holds the run.
    pub const LEASED: [Self; 2] = [Self::Dispatched, Self::Running];

    pub fn is_active(self) -> bool {
        self == Self::WaitingLocalDirectory || Self::ACTIVE.contains(&self)
    }

    pub fn is_leased(self) -> bool {
        Self::LEASED.contains(&self)
    }
}

keyword! {
    /// What first caused a run: an assignment or rerun, a comment, a chat or an autopilot.
    pub enum RunKind { Direct, Comment, Chat, Autopilot }
}

keyword! {
    /// Only the assignee's `own` run moves its issue, or the `lead` run of the squad that has it.
    pub enum Purpose { Own, Consult, Review, Lead, Chat }
}

/// One execution of an agent.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub runtime_id: RuntimeId,
    pub issue_id: Option<IssueId>,
    pub issue_identifier: Option<String>,
    pub issue_title: Option<String>,
    /// The chat that it is a turn of. Only that chat's person can see such a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_session_id: Option<ChatId>,
    /// The firing that it carries out, if its autopilot only runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autopilot_run_id: Option<FiringId>,
    pub status: RunStatus,
    pub kind: RunKind,
    pub purpose: Purpose,
    /// The squad that it leads, or whose leader delegated it.
    pub squad_id: Option<SquadId>,
    pub is_leader_task: bool,
    /// 0 to 4; higher goes first.
    pub priority: i32,
    pub attempt: i32,
    pub max_attempts: i32,
    /// The last 20 attempts that were given up, oldest first.
    pub setbacks: Vec<crate::Setback>,
    /// While queued after a setback: the end of its backoff.
    pub retry_at: Option<Timestamp>,
    /// Why it left the machine that had its conversation, and what it went on from.
    pub moved: Option<String>,
    /// The person on whose behalf it acts.
    pub requested_by: UserId,
    /// The run that caused it, unless that person did.
    pub caused_by_task_id: Option<RunId>,
    /// Its place among the runs that have followed from that person's last act, from 0.
    pub chain_depth: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_comment_id: Option<CommentId>,
    pub trigger_summary: String,
    /// While queued: why it has not started.
    pub wait: Option<Wait>,
    /// While running: what it is doing.
    pub step: Option<String>,
    /// It has asked a question or declared itself blocked.
    pub awaits_person: bool,
    /// Set once it has completed.
    pub result: Option<RunResult>,
    /// Why it failed, in plain words.
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_reason: Option<FailureReason>,
    /// What to do about the failure.
    pub next_step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_name: Option<String>,
    /// What it left behind, however it ended.
    pub work: Option<Work>,
    pub sandbox: Option<SandboxReport>,
    pub given: Option<Given>,
    /// Empty if the CLI reported none: unknown, which is not zero.
    pub usage: Vec<ModelUsage>,
    pub dispatched_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    #[serde(serialize_with = "Timestamp::precise")]
    pub created_at: Timestamp,
}

/// What a run's CLI was given beside its prompt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Given {
    pub instruction_files: Vec<InstructionFile>,
    pub skill_paths: Vec<String>,
    pub skills: Vec<crate::GivenSkill>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InstructionFile {
    pub path: String,
    /// In hexadecimal.
    pub sha256: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunResult {
    /// The agent's final message.
    pub output: String,
    pub session_id: Option<String>,
    pub work_dir: Option<String>,
    pub pr_url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Wait {
    pub reason: WaitReason,
    pub text: String,
}

keyword! {
    pub enum WaitReason {
        NoAccess,
        RuntimeGone,
        OverBudget,
        ChainLimit,
        Blocked,
        RepositoryElsewhere,
        MachineOffline,
        CliMissing,
        MachineHeld,
        MachineDraining,
        NoOwnRuntime,
        BranchElsewhere,
        Quota,
        LoginRejected,
        Retrying,
        LocalDirectory,
        AgentBusy,
        MachineBusy,
    }
}

keyword! {
    pub enum FailureReason {
        CliMissing,
        LoginRejected,
        QuotaExceeded,
        ProviderError,
        AgentError,
        Unfinished,
        Stalled,
        Timeout,
        CheckoutFailed,
        SetupFailed,
        BudgetExceeded,
        SecretUnavailable,
        SaveFailed,
        DiskFull,
        SandboxUnavailable,
        RuntimeOffline,
        DaemonRestarted,
        PodUnschedulable,
        ImageUnavailable,
        PodEvicted,
        PodFailed,
        OutOfMemory,
        ServerError,
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: FailureReason,
    /// What happened, in plain words.
    pub message: String,
    /// What a person should do now.
    pub next_step: String,
}

/// What a run left behind: commits on a branch or, with no repository, files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Work {
    /// The branch's head after the run.
    pub commit: Option<String>,
    /// Where the branch left its base.
    pub base_commit: Option<String>,
    /// What this run changed, from git; at most 1,000 are listed.
    pub changed_files: Vec<ChangedFile>,
    pub changed_file_count: i64,
    /// New files that the agent had not committed and Muster's final commit added.
    pub added_files: Vec<String>,
    /// What the final commit left out. It is still in the checkout.
    pub left_out: Vec<LeftOut>,
    /// The branch is on the remote, or in the linked local repository.
    pub published: bool,
    pub publish_error: Option<String>,
    /// With no repository: the files that this run wrote.
    pub outputs: Vec<OutputFile>,
    /// Only in a daemon's report. The server keeps it with the branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    pub evidence: Option<crate::Evidence>,
    /// The machine that holds it, which the run may since have left.
    pub machine_id: Option<MachineId>,
    /// The branches that have had commits, in repositories that it got with `muster repo checkout`.
    pub other_repositories: Vec<OtherWork>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OtherWork {
    pub url: String,
    pub branch: String,
    pub commit: String,
    pub base_commit: Option<String>,
    /// By this run.
    pub changed_file_count: i64,
    pub published: bool,
    pub publish_error: Option<String>,
    /// Only in a daemon's report. The server keeps it with the branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore)]
    pub evidence: Option<crate::Evidence>,
}

impl Work {
    /// Whether neither this run nor an earlier one on the branch left anything to look at.
    pub fn is_empty(&self) -> bool {
        let changed_in_place = self.commit.is_none() && !self.changed_files.is_empty();
        self.commit == self.base_commit
            && !changed_in_place
            && self.outputs.is_empty()
            && self.other_repositories.iter().all(|other| other.base_commit.as_ref() == Some(&other.commit))
    }
}

keyword! {
    pub enum ChangeKind { Added, Modified, Deleted, Renamed }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ChangedFile {
    pub path: String,
    /// Before a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_path: Option<String>,
    pub change: ChangeKind,
    /// Null for a binary file.
    pub additions: Option<i64>,
    pub deletions: Option<i64>,
}

impl ChangedFile {
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.previous_path.as_deref().into_iter().chain([self.path.as_str()])
    }
}

keyword! {
    pub enum LeftOutReason { Cache, Secret, TooLarge, Repository }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: LeftOutReason,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OutputFile {
    pub path: String,
    pub size_bytes: u64,
}

keyword! {
    pub enum SandboxMode { Off, Standard, Strict }
}

/// What a run ran under.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SandboxReport {
    pub mode: SandboxMode,
    /// Such as `Landlock ABI 6 and seccomp`.
    pub mechanism: String,
    /// What this machine cannot enforce, a sentence each.
    pub gaps: Vec<String>,
    /// What the machine's owner has allowed beyond the default.
    pub grants: Vec<String>,
    pub blocked_hosts: Vec<String>,
    /// Guesses from the run's output.
    pub suggestions: Vec<GrantSuggestion>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct GrantSuggestion {
    /// The path or host that seems to have been refused.
    pub denied: String,
    /// What the machine's owner would run, on the machine, to allow it.
    pub command: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RunQuery {
    /// One or more, separated by commas; the unfinished ones if absent.
    pub status: Option<String>,
    /// 1,000 if absent, and at most.
    pub limit: Option<u32>,
}

/// What a run says to `muster blocked`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunStatement {
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct BranchQuery {
    /// Whose branch; the latest run's if absent.
    pub agent_id: Option<AgentId>,
    /// The repository's URL; the one that the run started in if absent.
    pub repository: Option<String>,
}

/// An agent's branch of an issue.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Branch {
    pub name: String,
    pub agent_id: AgentId,
    pub repository_url: String,
    pub commit: String,
    pub base_commit: String,
    pub published: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OutputQuery {
    /// One of the run's `work.outputs`.
    pub path: String,
}
