//! What the evidence on an issue amounts to. Staleness is never stored: a result counts while its
//! commit is the branch's and its command is the check's.

use std::collections::BTreeSet;

use muster_api::{
    Action, AgentId, CheckId, CheckReport, CheckResult, CheckState, CombinedProof, IssueId, ProofSummary,
    SubjectType, Tested, spell_paths,
};

use super::branch::{self, BranchRow};
use super::checks::{self, CheckRow};
use super::{overlaps, reviews};
use crate::agents::AgentRow;
use crate::events::Change;
use crate::issues::IssueRow;
use crate::store::Json;
use crate::{Actor, Db, Error, Result, Tx, agents, issues};

const PATHS: &str = "allowed paths";
const SHORTEST_COMMIT: usize = 7;

pub(super) struct Standing {
    pub checks: Vec<CheckRow>,
    /// The last to move comes first.
    pub branches: Vec<Judged>,
}

pub(super) struct Judged {
    pub row: BranchRow,
    pub agent: AgentRow,
    pub reports: Vec<CheckReport>,
    /// Its name, and its repository if the issue has branches in several.
    title: String,
}

impl Judged {
    pub fn state(&self) -> CheckState {
        worst(&self.reports)
    }

    pub fn failed(&self) -> Vec<&str> {
        failed(&self.reports)
    }

    pub fn obstacle(&self) -> Option<String> {
        (!self.state().is_clear()).then(|| shortfall(&self.reports, &self.title))
    }
}

impl Standing {
    pub fn load(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<Self> {
        let checks = checks::applying_to(db, issue)?;
        let mut branches = Vec::new();
        let rows = branch::of_issue(db, issue.id)?;
        let is_spread = rows.iter().any(|row| row.repository_url != rows[0].repository_url);
        for row in rows {
            let agent = agents::load(db, actor, row.agent_id)?;
            let title =
                if is_spread { format!("{} in {}", row.name, row.repository_url) } else { row.name.clone() };
            branches.push(Judged { reports: judge(&checks, &row, &agent), row, agent, title });
        }
        Ok(Self { checks, branches })
    }

    pub fn open(&self) -> impl Iterator<Item = &Judged> + Clone {
        self.branches.iter().filter(|branch| branch.row.is_open())
    }

    /// One in each repository that the agent has changed.
    pub fn open_of(&self, agent: AgentId) -> Vec<&Judged> {
        self.open().filter(|branch| branch.agent.id == agent).collect()
    }

    pub fn open_in(&self, url: &str) -> Vec<&Judged> {
        self.open().filter(|branch| branch.row.repository_url == url).collect()
    }

    /// Those with an open branch.
    pub fn repositories(&self) -> BTreeSet<&str> {
        self.open().map(|branch| branch.row.repository_url.as_str()).collect()
    }

    pub fn is_author(&self, agent: AgentId) -> bool {
        self.branches.iter().any(|branch| branch.agent.id == agent)
    }

    /// Of those that are the agent's and in the repository, the open one that moved last.
    pub fn chosen(&self, agent: Option<AgentId>, repository: Option<&str>) -> Result<&Judged> {
        let is_wanted = |branch: &&Judged| {
            agent.is_none_or(|agent| agent == branch.agent.id)
                && repository.is_none_or(|url| url == branch.row.repository_url)
        };
        self.open().chain(&self.branches).find(is_wanted).ok_or_else(|| {
            let named = |branch: &Judged| match repository {
                Some(_) => format!("{} in {}", branch.agent.name, branch.row.repository_url),
                None => branch.agent.name.clone(),
            };
            let names = Vec::from_iter(BTreeSet::from_iter(self.branches.iter().map(named)));
            Error::not_found("branch").hint(match &names[..] {
                [] => "An issue has one once a run has left commits in its repository.".to_owned(),
                names => format!("The issue has only the work of {}.", names.join(", ")),
            })
        })
    }

    /// The open branches whose heads start with `commits`, or all if none is named.
    pub fn named(&self, commits: &[String]) -> Result<Vec<&Judged>> {
        if commits.iter().any(|commit| commit.trim().len() < SHORTEST_COMMIT) {
            return Err(Error::invalid(format_args!(
                "a commit needs at least {SHORTEST_COMMIT} of its digits"
            )));
        }
        let is_at =
            |branch: &Judged, commit: &str| branch.row.head.starts_with(&commit.trim().to_ascii_lowercase());
        if let Some(gone) = commits.iter().find(|commit| !self.open().any(|branch| is_at(branch, commit))) {
            let sentence = format!("no open branch of the issue is at {:?}", crate::input::clip(gone, 12));
            return Err(
                Error::conflict("commit_moved", sentence).hint("It may have moved. Read the diff again.")
            );
        }
        let is_named = |branch: &&Judged| commits.is_empty() || commits.iter().any(|it| is_at(branch, it));
        Ok(self.open().filter(is_named).collect())
    }

    /// The worst among the repositories' temporary merges.
    pub fn combined(&self) -> Option<CombinedProof> {
        let all = self.repositories().into_iter().filter_map(|url| self.combined_in(url));
        all.max_by_key(|combined| combined.checks)
    }

    /// `None` unless several branches are open there.
    pub fn combined_in(&self, url: &str) -> Option<CombinedProof> {
        let open = self.open_in(url);
        if open.len() < 2 {
            return None;
        }
        let heads: BTreeSet<&String> = open.iter().map(|branch| &branch.row.head).collect();
        let tests = open.iter().filter_map(|branch| branch.row.merge_test.as_deref());
        let finished = |results: &[Tested]| results.last().map(|tested| tested.result.finished_at);
        let latest = tests
            .map(|test| (test.commits.iter().collect::<BTreeSet<_>>() == heads, test))
            .max_by_key(|(is_current, test)| (*is_current, finished(&test.results)));
        let is_current = latest.is_some_and(|(is_current, _)| is_current);
        let results = latest.map_or(&[][..], |(_, test)| &test.results);
        let report_of = |it: &CheckRow| report(Some(it.id), &it.name, &it.command, results, |_| is_current);
        let results: Vec<_> = self.checks.iter().filter(|check| check.covers(url)).map(report_of).collect();
        let conflicts =
            latest.filter(|_| is_current).map(|(_, test)| test.conflicts.clone()).unwrap_or_default();
        let checks =
            if conflicts.is_empty() || results.is_empty() { worst(&results) } else { CheckState::Failed };
        Some(CombinedProof { repository_url: url.to_owned(), checks, results, conflicts })
    }

    pub fn state(&self) -> CheckState {
        let combined = self.combined().map(|combined| combined.checks);
        let closed = self.branches.iter().take(usize::from(self.open().next().is_none()));
        let states = self.open().chain(closed).map(Judged::state).chain(combined);
        // One repository's pass does not vouch for another that has no checks.
        let weight = |state: &CheckState| (!state.is_clear(), *state == CheckState::None, *state);
        states.max_by_key(weight).unwrap_or(CheckState::None)
    }

    /// Why the work is not ready for review, as a sentence.
    pub fn obstacle(&self) -> Option<String> {
        if let Some(obstacle) = self.open().max_by_key(|branch| branch.state()).and_then(Judged::obstacle) {
            return Some(obstacle);
        }
        let combined = self.combined().filter(|combined| !combined.checks.is_clear())?;
        Some(match &combined.conflicts[..] {
            [] => shortfall(&combined.results, "the merge of the issue's branches"),
            files => format!("The issue's branches conflict in {}", files.join(", ")),
        })
    }

    fn summary(&self, db: &mut Db, issue: IssueId) -> Result<Option<ProofSummary>> {
        if self.branches.is_empty() {
            return Ok(None);
        }
        let all_closed = self.open().next().is_none();
        let shown = self.branches.iter().map(|it| &it.row).filter(|row| all_closed || row.is_open());
        Ok(Some(ProofSummary {
            checks: self.state(),
            flag_count: shown.clone().map(|row| row.flags.len() as i64).sum(),
            overlap: overlaps::worst(db, issue)?,
            verdict: reviews::verdict(&reviews::of_issue(db, issue)?, &Vec::from_iter(shown.clone())),
            additions: shown.clone().map(|row| row.additions).fold(0, i64::saturating_add),
            deletions: shown.map(|row| row.deletions).fold(0, i64::saturating_add),
        }))
    }
}

/// Brings the summary on an issue's card up to date, and gives the issue as it now is.
pub(super) fn refresh(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<IssueRow> {
    let before = issues::load(tx.db, actor, issue)?;
    let mut after = before.clone();
    after.proof = Standing::load(tx.db, actor, &before)?.summary(tx.db, issue)?.map(Json::new);
    Change::new(SubjectType::Proof, issue, Action::Updated).on(issue).record(tx, actor)?;
    issues::save(tx, actor, &before, after)
}

/// As [`refresh`], when only another issue's branch has changed.
pub(super) fn refresh_overlap(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    let before = issues::load(tx.db, actor, issue)?;
    let overlap = overlaps::worst(tx.db, issue)?;
    let mut after = before.clone();
    after.proof = after.proof.map(|summary| Json::new(ProofSummary { overlap, ..summary.into_inner() }));
    Change::new(SubjectType::Proof, issue, Action::Updated).on(issue).record(tx, actor)?;
    issues::save(tx, actor, &before, after).map(drop)
}

fn judge(checks: &[CheckRow], branch: &BranchRow, agent: &AgentRow) -> Vec<CheckReport> {
    let is_current = |result: &CheckResult| branch.is_at(&result.commit);
    let paths = (!agent.allowed_paths.is_empty())
        .then(|| report(None, PATHS, &spell_paths(&agent.allowed_paths), &branch.results, is_current));
    let of_check = |check: &CheckRow| {
        let results =
            if check.may_run_for(agent) { &branch.results[..] } else { &[refusal(check, branch, agent)] };
        report(Some(check.id), &check.name, &check.command, results, is_current)
    };
    let checks = checks.iter().filter(|check| check.covers(&branch.repository_url));
    paths.into_iter().chain(checks.map(of_check)).collect()
}

fn refusal(check: &CheckRow, branch: &BranchRow, agent: &AgentRow) -> Tested {
    let result = CheckResult {
        command: check.command.clone(),
        commit: branch.head.clone(),
        passed: false,
        exit_code: None,
        output: format!(
            "Not run: whoever wrote this check may not run {}. Someone who may can save its command again, or \
             remove it.",
            agent.name
        ),
        duration_ms: 0,
        finished_at: check.created_at,
    };
    Tested { check: Some(check.id), result }
}

fn report(
    check_id: Option<CheckId>,
    name: &str,
    command: &str,
    results: &[Tested],
    is_current: impl Fn(&CheckResult) -> bool,
) -> CheckReport {
    let result = results.iter().find(|tested| tested.check == check_id).map(|tested| tested.result.clone());
    let state = match &result {
        None => CheckState::Pending,
        Some(result) if result.command != command || !is_current(result) => CheckState::Stale,
        Some(result) if result.passed => CheckState::Passed,
        Some(_) => CheckState::Failed,
    };
    CheckReport { check_id, name: name.to_owned(), state, result }
}

/// Keeping to its paths says nothing of whether the work is right, so that alone is not "passed".
fn worst(reports: &[CheckReport]) -> CheckState {
    let counts = |report: &&CheckReport| report.check_id.is_some() || report.state != CheckState::Passed;
    reports.iter().filter(counts).map(|report| report.state).max().unwrap_or(CheckState::None)
}

fn failed(reports: &[CheckReport]) -> Vec<&str> {
    reports.iter().filter(|it| it.state == CheckState::Failed).map(|it| it.name.as_str()).collect()
}

fn shortfall(reports: &[CheckReport], subject: &str) -> String {
    match &failed(reports)[..] {
        [] => format!("The checks have not run on the latest commit of {subject}"),
        names => format!("Checks failed on {subject}: {}", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use muster_api::Timestamp;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_a_pass_of_every_command_on_this_commit_reads_as_passed(
            cases in prop::collection::vec(prop::option::of((any::<bool>(), "[ab]", "[12]")), 0..4),
        ) {
            let judged = |case: &Option<(bool, String, String)>| {
                let id = Some(CheckId::random());
                let results = Vec::from_iter(case.clone().map(|(passed, command, commit)| {
                    let (output, finished_at) = (String::new(), Timestamp::now());
                    let result =
                        CheckResult { command, commit, passed, exit_code: None, output, duration_ms: 0, finished_at };
                    Tested { check: id, result }
                }));
                report(id, "tests", "a", &results, |result| result.commit == "1")
            };
            let state = worst(&Vec::from_iter(cases.iter().map(judged)));
            let all_pass = cases.iter().all(|case| *case == Some((true, "a".into(), "1".into())));
            prop_assert_eq!(state == CheckState::Passed, all_pass && !cases.is_empty());
            prop_assert_eq!(state.is_clear(), all_pass);
        }
    }
}
