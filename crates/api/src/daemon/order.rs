//! What the server tells a daemon to do for a run.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Lease;
use crate::{
    AgentId, AnyId, AutopilotId, Branch, ChatId, CommentId, Demands, DirectoryMode, FiringId, IssueId,
    OrderedSkill, RunId, Secret, WorkspaceId,
};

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
    /// What its budgets have left. The daemon holds it to that only while the server cannot.
    #[serde(default)]
    pub allowance: crate::Limits,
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
    /// take the next free name, and say which in [`super::Progress::Started`].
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
