//! What a daemon and the server say to each other.
//!
//! A daemon trades a join token for its credential at `POST /api/daemon/join`, then keeps a
//! WebSocket to `/api/daemon/link` open, with a JSON text frame per message.

mod order;
mod report;
mod request;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::order::*;
pub use self::report::*;
pub use self::request::*;
use crate::{
    DaemonId, LoginState, MachineId, ModelChoice, Profile, ProfileId, RequestId, RunId, RuntimeId, Secret,
    Timestamp, WorkspaceId,
};

/// Raised only by a change that an older peer could not ignore.
pub const PROTOCOL: u32 = 1;
pub const HEARTBEAT: Duration = Duration::from_secs(15);
/// Either side gives the link up after this much silence.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(45);
pub const MAX_FRAME_BYTES: usize = 16 << 20;
pub const CHUNK_BYTES: usize = 256 << 10;
/// The error code for a credential that has ended for good. A proxy's 401 or 403 does not carry it.
pub const MACHINE_REMOVED: &str = "machine_removed";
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
