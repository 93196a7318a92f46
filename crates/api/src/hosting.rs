//! What a Git host says and is asked, in the same terms whichever host it is.
//!
//! All of the text comes from outside, and anyone may have written it.

use std::fmt;

use crate::{CiJob, GitCredentials, GitProvider, Mergeability, PullRequestState, Timestamp};

#[derive(Debug, Clone)]
pub struct Connection {
    pub provider: GitProvider,
    /// With no slash at its end.
    pub url: String,
    pub credentials: GitCredentials,
}

/// As much of a pull request as a list gives.
#[derive(Debug, Clone)]
pub struct Heading {
    pub number: i64,
    pub title: String,
    pub body: String,
    pub branch: String,
    pub state: PullRequestState,
    /// By the host's clock.
    pub updated_at: Timestamp,
}

/// A pull request as it was when it was read.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub heading: Heading,
    pub url: String,
    pub base_branch: String,
    pub head_commit: String,
    pub author: String,
    /// Its author may write to the repository.
    pub by_writer: bool,
    pub from_fork: bool,
    pub additions: Option<i64>,
    pub deletions: Option<i64>,
    pub changed_files: Option<i64>,
    pub mergeability: Mergeability,
    pub jobs: Vec<Job>,
    pub merged_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub shown: CiJob,
    /// What the host says of the outcome, or the end of the log once that has been read.
    pub output: String,
    /// The host's id for it, if it has a log.
    pub log: Option<i64>,
}

/// A comment or a review by someone who may write to the repository.
#[derive(Debug, Clone)]
pub struct Remark {
    /// Unique in its pull request.
    pub id: String,
    pub author: String,
    /// Such as `src/cart.js:12`.
    pub place: Option<String>,
    pub text: String,
    pub created_at: Timestamp,
}

/// A pull request to open.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub branch: String,
    /// What the branch started from. The default branch stands in for a tag, a commit or nothing.
    pub base: Option<String>,
    pub title: String,
    pub body: String,
}

/// All that is taken from a webhook: what to ask the host about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hint {
    pub repository: String,
    pub number: Option<i64>,
    pub commit: Option<String>,
}

/// Why a host did not answer as it was asked.
#[derive(Debug, Clone)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TroubleKind {
    /// It cannot be reached, so no other request would fare better.
    Away,
    /// It does not accept the credentials.
    Rejected,
    /// It wants no request before then.
    RateLimited(Timestamp),
    NotFound,
    Forbidden,
    AlreadyExists,
    Other,
}

impl Trouble {
    pub fn new(kind: TroubleKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn concerns_whole_host(&self) -> bool {
        matches!(self.kind, TroubleKind::Away | TroubleKind::Rejected | TroubleKind::RateLimited(_))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Trouble {}
