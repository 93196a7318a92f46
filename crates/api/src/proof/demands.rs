//! The part of the daemon protocol that asks for evidence and brings it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ChangedFile, CheckId, CheckResult, Flag};

/// What an order asks of the daemon around the agent's turn.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Demands {
    pub checks: Vec<OrderedCheck>,
    /// Every check's author may run the agent, so the checks get its variables.
    pub trusts_checks: bool,
    /// Empty for anywhere.
    pub allowed_paths: Vec<String>,
    /// By URL, for each repository in which the issue has an open branch.
    pub footings: BTreeMap<String, Footing>,
    pub update_from_base: bool,
    /// The agent is started only for a conflict or a failure.
    pub is_upkeep: bool,
}

/// What is known of the work in one repository.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footing {
    /// A commit of the agent's branch that has met the demands.
    pub proven: Option<String>,
    /// The heads of the branches to merge with, temporarily.
    pub others: Vec<String>,
    /// The checks have passed on the merge of `proven` with `others`.
    pub merge_is_proven: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderedCheck {
    pub id: CheckId,
    pub name: String,
    pub command: String,
    pub timeout_seconds: i32,
    /// `None` for every repository.
    pub repository_url: Option<String>,
}

impl Demands {
    pub fn checks_in(&self, url: &str) -> Vec<OrderedCheck> {
        let applies = |check: &&OrderedCheck| check.repository_url.as_ref().is_none_or(|own| own == url);
        self.checks.iter().filter(applies).cloned().collect()
    }

    pub fn footing_in(&self, url: &str) -> Footing {
        self.footings.get(url).cloned().unwrap_or_default()
    }
}

/// What the daemon found out about the commit that a run left.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// The whole branch against its base.
    pub files: Vec<ChangedFile>,
    pub file_count: i64,
    pub additions: i64,
    pub deletions: i64,
    pub flags: Vec<Flag>,
    /// Empty if nothing was run, and earlier results then stand.
    pub results: Vec<Tested>,
    pub merge: Option<MergeTest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tested {
    /// `None` for the agent's paths.
    pub check: Option<CheckId>,
    pub result: CheckResult,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MergeTest {
    /// What was merged.
    pub commits: Vec<String>,
    pub conflicts: Vec<String>,
    pub results: Vec<Tested>,
}

/// A person's merge into the base branch of a local repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MergeOrder {
    pub url: String,
    /// The default branch if absent.
    pub base: Option<String>,
    /// Each branch's name and commit.
    pub heads: Vec<(String, String)>,
    /// Where they began. What came before was not reviewed, so the base must have it already.
    pub starts: Vec<String>,
    pub message: String,
}

/// How a list of paths is written in a [`CheckResult::command`].
pub fn spell_paths(paths: &[String]) -> String {
    paths.join(", ")
}

impl Evidence {
    /// Counts all of `files`, and lists the first 1,000.
    pub fn of(mut files: Vec<ChangedFile>) -> Self {
        let total = |count: fn(&ChangedFile) -> Option<i64>| {
            files.iter().filter_map(count).fold(0, i64::saturating_add)
        };
        let (additions, deletions) = (total(|file| file.additions), total(|file| file.deletions));
        let file_count = files.len() as i64;
        files.truncate(1_000);
        Self { files, file_count, additions, deletions, ..Self::default() }
    }
}
