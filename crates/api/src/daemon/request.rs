//! Questions that the server waits for a daemon to answer.

use serde::{Deserialize, Serialize};
use serde_with::As;
use serde_with::base64::Base64;

use super::Lease;
use crate::{DirectoryMode, FoundSkill, MergeOrder, RequestId, RunId};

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
    /// Answered with [`Reply::Chunk`], of at most [`super::CHUNK_BYTES`].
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
