//! What a daemon and the server say to each other.
//!
//! A daemon trades a join token for its credential at `POST /api/daemon/join`, then keeps a
//! WebSocket to `/api/daemon/link` open, with a JSON text frame per message.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::As;
use serde_with::base64::Base64;
use utoipa::ToSchema;

use crate::{
    AgentId, AnyId, AutopilotId, Branch, ChatId, CommentId, DaemonId, Demands, DirectoryMode, Failure,
    FiringId, FoundSkill, Given, IssueId, LoginState, MachineId, MergeOrder, ModelChoice, ModelUsage,
    OrderedSkill, Profile, ProfileId, RequestId, RunId, RuntimeId, SandboxReport, Secret, Step, Timestamp,
    Work, WorkspaceId,
};

/// Raised only by a change that an older peer could not ignore.
pub const PROTOCOL: u32 = 1;
pub const HEARTBEAT: Duration = Duration::from_secs(15);
/// Either side gives the link up after this much silence.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(45);
pub const MAX_FRAME_BYTES: usize = 16 << 20;
pub const CHUNK_BYTES: usize = 256 << 10;
/// An agent's own variables cannot replace these.
pub const RESERVED_VARIABLES: [&str; 10] =
    ["PATH", "HOME", "USER", "SHELL", "TERM", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "TMPDIR", "TMP", "TEMP"];

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Join {
    #[serde(serialize_with = "Secret::reveal")]
    pub token: Secret,
    pub daemon_id: DaemonId,
    pub device_name: String,
}

/// A computer's place in one workspace.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Enrolment {
    pub workspace_id: WorkspaceId,
    pub machine_id: MachineId,
    /// Opens the link and reads the workspace's skills, and nothing else.
    #[serde(serialize_with = "Secret::reveal")]
    pub credential: Secret,
}

/// One attempt at a run. What an earlier attempt reports is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lease {
    pub run_id: RunId,
    pub attempt: i32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromDaemon {
    /// The first message. `held` names every lease that is running here or has unsent reports;
    /// the server queues again what it had given this machine and does not find there.
    Hello {
        protocol: u32,
        offer: Offer,
        held: Vec<Lease>,
    },
    /// What the machine offers has changed.
    Offer(Offer),
    /// Answered with [`ToDaemon::Heartbeat`].
    Heartbeat,
    /// From the outbox, in order. The next batch waits for this one's [`ToDaemon::Ack`].
    Reports(Vec<Report>),
    Reply {
        id: RequestId,
        reply: Result<Reply, String>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToDaemon {
    /// The answer to a hello or an offer: the runtimes that are now registered.
    Welcome {
        runtimes: Vec<RuntimeId>,
    },
    /// The server will not work with this daemon, and closes the link.
    Refused {
        reason: String,
    },
    Heartbeat,
    /// The workspace's enabled runtime profiles: after the hello, and whenever they change.
    Profiles(Vec<Profile>),
    Start(Box<Order>),
    /// The lease is over. Stop, keep the work, and report as usual.
    Cancel(Lease),
    /// A comment for the agent at work, answered with [`Progress::Steered`]. It may come twice.
    Steer(Steer),
    /// The batch of reports is stored.
    Ack,
    Request {
        id: RequestId,
        request: Request,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub device_name: String,
    /// Such as `linux x86_64`.
    pub device_info: String,
    pub daemon_version: String,
    pub max_concurrent: i32,
    pub runtimes: Vec<RuntimeOffer>,
    /// The profiles that the machine's owner has not accepted as they are now.
    pub unaccepted_profiles: Vec<ProfileId>,
    /// Why no run should be sent, and what the owner can do about it.
    pub hold: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuntimeOffer {
    /// Unique on the machine: the provider, a script's file name, or a profile's id.
    pub key: String,
    pub provider: String,
    /// Such as `Claude Code`.
    pub name: String,
    pub version: String,
    /// The accepted profile that it stands for.
    pub profile_id: Option<ProfileId>,
    /// Empty if the CLI does not say.
    pub models: Vec<ModelChoice>,
    /// The flags that would break the CLI's protocol, which no agent may add.
    pub reserved_flags: Vec<String>,
    pub login: LoginState,
    /// When its login was last written. A change is a reason to try a rejected one again.
    pub login_saved_at: Option<Timestamp>,
    /// What the machine's owner must do before it works, such as a grant to give.
    pub notice: Option<String>,
}

/// Everything needed to carry a run out, fixed at the moment it was claimed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Order {
    pub lease: Lease,
    pub workspace_id: WorkspaceId,
    pub subject: Subject,
    /// Of the issue or the autopilot.
    pub title: String,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub runtime_key: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub service_tier: Option<String>,
    /// Go last on the CLI's command line.
    pub custom_args: Vec<String>,
    pub mcp_servers: Vec<McpServer>,
    pub strict_sandbox: bool,
    #[serde(serialize_with = "Secret::reveal_map")]
    pub env: BTreeMap<String, Secret>,
    pub skills: Vec<OrderedSkill>,
    /// Acts as the agent until the run ends.
    #[serde(serialize_with = "Secret::reveal")]
    pub token: Secret,
    /// The same bytes from run to run, so the provider's cache holds.
    pub instructions: String,
    /// All that a new conversation needs.
    pub prompt: String,
    /// The conversation to continue instead, if it can be.
    pub resume: Option<Resume>,
    /// For the transcript: why this is not the first attempt, or not the first machine.
    pub notices: Vec<String>,
    /// Without one, the run gets a plain directory.
    pub checkout: Option<Checkout>,
    /// It may not write to its plain directory, and hands over no files. A checkout has its own `access`.
    #[serde(default)]
    pub is_read_only: bool,
    #[serde(default)]
    pub demands: Demands,
    /// What it can get with `muster repo checkout`.
    pub other_repositories: Vec<Checkout>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Steer {
    pub lease: Lease,
    pub comment_id: CommentId,
    pub text: String,
}

/// What a run works on. It prints as an issue's key, or as a few words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Issue { id: IssueId, key: String },
    Chat(ChatId),
    Autopilot { id: AutopilotId, firing: FiringId },
}

impl Subject {
    /// An agent's runs on one subject share a directory.
    pub fn id(&self) -> AnyId {
        match *self {
            Self::Issue { id, .. } => id.into(),
            Self::Chat(id) => id.into(),
            Self::Autopilot { id, .. } => id.into(),
        }
    }

    /// What a person runs to try `run` again.
    pub fn retry_command(&self, run: RunId) -> String {
        match self {
            Self::Issue { key, .. } => format!("muster issue rerun-task {} --issue {key}", run.short()),
            Self::Chat(id) => format!("muster chat resume {}", id.short()),
            Self::Autopilot { id, .. } => format!("muster autopilot trigger {}", id.short()),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Issue { key, .. } => f.write_str(key),
            Self::Chat(id) => write!(f, "Chat {}", id.short()),
            Self::Autopilot { id, .. } => write!(f, "Autopilot {}", id.short()),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct McpServer {
    /// Letters, digits, `_` and `-`; unique in an order.
    pub name: String,
    pub transport: Transport,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Stdio {
        command: String,
        args: Vec<String>,
        #[serde(serialize_with = "Secret::reveal_map")]
        env: BTreeMap<String, Secret>,
    },
    Http {
        /// Some services put the key in it.
        #[serde(serialize_with = "Secret::reveal")]
        url: Secret,
        #[serde(serialize_with = "Secret::reveal_map")]
        headers: BTreeMap<String, Secret>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resume {
    pub session_id: String,
    /// Only what is new.
    pub prompt: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkout {
    /// A Git URL, or an absolute path on this machine.
    pub url: String,
    /// What a new branch starts from; the default branch if absent.
    pub base: Option<String>,
    pub branch: String,
    /// No run has used the branch. If the repository has one of that name it is someone else's:
    /// take the next free name, and say which in [`Progress::Started`].
    pub branch_is_new: bool,
    pub setup_command: Option<String>,
    pub publish: bool,
    pub access: Access,
    /// Set if `url` is a person's own directory, which the machine's owner must have allowed.
    pub directory: Option<DirectoryMode>,
    /// The issue's branches in this repository as their last runs left them, the agent's own too.
    pub branches: Vec<Branch>,
}

impl Checkout {
    pub fn is_in_place(&self) -> bool {
        self.directory == Some(DirectoryMode::InPlace)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Write,
    /// At `commit`, or else at the base. The run gets no branch, and nothing that it does is saved.
    ReadOnly {
        commit: Option<String>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub lease: Lease,
    pub progress: Progress,
}

/// Storing any of these twice changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// The directory is ready; the set-up command or the CLI starts next.
    Started { work_dir: String, branch: Option<String>, sandbox: Option<SandboxReport> },
    /// What the CLI finds beside its prompt.
    Given(Given),
    /// The conversation has an id, and can be resumed.
    Session { id: String },
    Step {
        /// From 1 within the attempt.
        number: i64,
        #[serde(serialize_with = "Timestamp::precise")]
        at: Timestamp,
        step: Step,
    },
    /// The agent has `heard` the comment, or its CLI takes nothing during a turn.
    Steered { comment_id: CommentId, heard: bool },
    /// The attempt's totals so far. Without this report, they are unknown.
    Usage(Vec<ModelUsage>),
    /// The last report. No process of the run is left.
    Finished { outcome: Outcome, work: Option<Box<Work>>, sandbox: Option<SandboxReport> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Completed {
        summary: String,
    },
    Failed(Failure),
    /// The account has reached its limit, and its provider has said until when.
    OutOfQuota {
        failure: Failure,
        resets_at: Timestamp,
    },
    Cancelled,
    /// The daemon stopped. The run is queued again, to go on from its files and conversation.
    Interrupted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Answered with [`Reply::Reachable`].
    Probe { url: String, base: Option<String> },
    /// Answered with [`Reply::Directory`].
    ProbeDirectory { path: String, mode: DirectoryMode },
    /// For a run's `muster repo checkout`. Answered with [`Reply::Directory`].
    CheckOut { lease: Lease, url: String, base: Option<String> },
    /// Answered with [`Reply::Pushed`]. With a `commit`, refused unless the branch is there.
    Push { url: String, branch: String, commit: Option<String> },
    /// Answered with [`Reply::Conflicts`].
    TryMerge { url: String, ours: String, theirs: String },
    /// Answered with [`Reply::Tip`]. Only for a local repository.
    Tip { url: String, branch: String },
    /// Answered with [`Reply::Merged`].
    Merge(MergeOrder),
    /// Answered with [`Reply::Chunk`], of at most [`CHUNK_BYTES`].
    Read { source: Source, offset: u64 },
    /// Answered with [`Reply::Skills`].
    Skills,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A Git bundle of `base_commit..branch`. Every read with one `transfer` gets the same bundle.
    Bundle {
        transfer: RequestId,
        url: String,
        branch: String,
        base_commit: String,
    },
    /// What differs between the temporary merges of two lists of commits.
    Patch {
        transfer: RequestId,
        url: String,
        from: Vec<String>,
        to: Vec<String>,
    },
    Output {
        run_id: RunId,
        path: String,
    },
    /// The files of a skill from [`Reply::Skills`], as JSON, and the same for each read of one `transfer`.
    Skill {
        transfer: RequestId,
        path: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Reachable {
        default_branch: String,
    },
    Directory {
        path: String,
    },
    Pushed {
        commit: String,
    },
    /// Where the repository has the branch, if it does.
    Tip(Option<String>),
    Conflicts(Vec<String>),
    Merged {
        base: String,
        commit: String,
    },
    Chunk {
        #[serde(with = "As::<Base64>")]
        bytes: Vec<u8>,
        total_bytes: u64,
    },
    /// Those that the machine's owner keeps there.
    Skills(Vec<FoundSkill>),
}

/// The error code for a credential that has ended for good. A proxy's 401 or 403 does not carry it.
pub const MACHINE_REMOVED: &str = "machine_removed";
