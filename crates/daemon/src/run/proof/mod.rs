//! Holding an agent to its checks and its paths. What fails goes back to the same conversation.

mod bench;
mod candidate;
mod flags;
mod ownership;

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use muster_api::daemon::{Outcome, Resume, Subject};
use muster_api::{
    Demands, Evidence, FailureReason, LeftOut, MergeTest, RunStatement, Tested, Work, spell_paths,
};
use tokio::sync::Mutex;

pub use self::candidate::Candidate;
use super::Run;
use super::branch::Ready;
use super::conversation::Stage;
use super::others::Others;
use super::outputs::Stamp;
use super::place::Place;
use super::workplace::{Kind, Workplace};
use crate::git::Checkout;

/// How often a failure goes back to the agent.
const RETURNS: usize = 2;
const LISTED_FILES: usize = 30;

/// What the last round of checks gave.
#[derive(Default)]
pub struct Findings {
    results: Vec<Tested>,
    merge: Option<MergeTest>,
    /// Of every commit that Muster made for the checks.
    added_files: Vec<String>,
    left_out: Vec<LeftOut>,
    /// With no commit: the files as the checks left them, as what those write is not the agent's change.
    stamps: Option<BTreeMap<String, Stamp>>,
    /// With no commit: what is said of changes outside the agent's paths.
    trespass: Option<String>,
}

impl Run<'_> {
    /// The agent's turns, and the checks between them.
    pub(super) async fn work(
        &self,
        place: &mut Place,
        mut stage: Stage<'_>,
        workplace: &Workplace<'_>,
        others: &Mutex<Others<'_>>,
        findings: &mut Findings,
    ) -> Outcome {
        let demands = &self.order.demands;
        self.order.notices.iter().chain(&workplace.notices).for_each(|notice| self.reporter.notice(notice));
        let mut needs_agent = !demands.is_upkeep;
        let mut held = others.lock().await;
        for mut candidate in candidates(place, workplace, findings, &mut held) {
            let checkout = &candidate.ready.checkout;
            if let Some(task) = self.update_from_base(candidate.ready).await {
                add_paragraph(&mut stage.briefing, &candidate.locate(task));
                needs_agent = true;
            }
            if checkout.is_merging() {
                needs_agent = true;
                // What cannot be written now is written with the hand-over.
                let _ = candidate.contest(checkout.unmerged().await.unwrap_or_default());
            }
        }
        drop(held);

        let (mut earlier, mut outcome) = (
            self.order.resume.clone().filter(|_| !place.has_moved),
            Outcome::Completed { summary: String::new() },
        );
        let is_checked = !matches!(workplace.kind, Kind::ReadOnly)
            && (!demands.checks.is_empty() || !demands.allowed_paths.is_empty());
        if is_checked && earlier.is_none() {
            add_paragraph(&mut stage.briefing, &announcement(demands));
        }
        for returns in 0.. {
            if needs_agent {
                outcome = self.converse(place, &stage, earlier.as_ref()).await;
                let session = self.session.lock().expect("no panic under this lock").clone();
                earlier = session.map(|session_id| Resume { session_id, prompt: String::new() });
            }
            if !matches!(outcome, Outcome::Completed { .. }) {
                break;
            }
            let mut others = others.lock().await;
            if let Some(text) = self.loose_ends(candidates(place, workplace, findings, &mut others)).await {
                if returns == RETURNS {
                    return self.block(outcome, text).await;
                }
                (stage.briefing, needs_agent) = (text, true);
                continue;
            }
            if !is_checked {
                break;
            }
            let examined = self.examine(place, &stage, workplace, &mut others, findings).await;
            if self.stop.is_cancelled() {
                return self.stopped();
            }
            // The server weighs the results of an issue's branch, and of nothing else.
            let is_weighed =
                workplace.branch().is_some() && matches!(self.order.subject, Subject::Issue { .. });
            let complaints = match examined {
                Ok(complaints) => complaints,
                Err(error) => {
                    let text = format!("The checks could not be run: {error:#}");
                    if !is_weighed {
                        return self.block(outcome, text).await;
                    }
                    self.reporter.notice(text);
                    break;
                }
            };
            if let Some(text) = findings.trespass.take() {
                // There is no commit to go back to, and an agent that tried could undo a person's edits.
                return self.block(outcome, text).await;
            }
            if complaints.is_empty() {
                break;
            }
            if returns == RETURNS {
                let names: Vec<_> = failures(demands, &findings.results).map(|(name, _)| name).collect();
                if is_weighed || names.is_empty() {
                    break;
                }
                let text = format!("Checks failed: {}. The run's transcript shows why.", names.join(", "));
                return self.block(outcome, text).await;
            }
            (stage.briefing, needs_agent) = (complaints, true);
        }
        outcome
    }

    /// Gives what the agent is told, which is empty if nothing failed.
    async fn examine(
        &self,
        place: &mut Place,
        stage: &Stage<'_>,
        workplace: &Workplace<'_>,
        others: &mut Others<'_>,
        findings: &mut Findings,
    ) -> Result<String> {
        let (demands, mut complaints) = (&self.order.demands, String::new());
        findings.forget_results();
        others.candidates().into_iter().for_each(|other| other.findings.forget_results());
        let is_watched = workplace.branch().is_none() && !demands.allowed_paths.is_empty();
        if is_watched {
            findings.trespass = self.trespass(place, stage, findings.stamps.take()).await?;
        }
        if findings.trespass.is_some() || self.awaits_person().await {
            return Ok(complaints);
        }
        let has_others = !others.candidates().is_empty();
        if workplace.branch().is_none() && self.has_files_to_check(place, has_others).await? {
            findings.results = self.check_in_place(stage).await;
            if is_watched && findings.results.iter().any(|tested| !tested.result.passed) {
                findings.stamps = Some(self.stamps(place).await?);
            }
            complaints = findings.complaints(demands);
        }
        for mut candidate in candidates(place, workplace, findings, others) {
            self.examine_branch(&mut candidate, stage).await?;
            let text = candidate.findings.complaints(demands);
            if !text.is_empty() {
                add_paragraph(&mut complaints, &candidate.locate(text));
            }
        }
        Ok(complaints)
    }

    /// Where Muster makes no commit. An issue answers for its earlier runs too, and a firing only for itself.
    async fn has_files_to_check(&self, place: &Place, has_others: bool) -> Result<bool> {
        if !matches!(self.order.subject, Subject::Issue { .. }) {
            let now = self.stamps(place).await?;
            return Ok(place.start_of(self.order.lease.run_id).is_none_or(|start| start.files != now));
        }
        Ok(!has_others || !self.stamps(place).await?.is_empty())
    }

    async fn loose_ends(&self, candidates: Vec<Candidate<'_>>) -> Option<String> {
        let mut all = Vec::new();
        for mut candidate in candidates {
            all.extend(candidate.loose_ends().await);
        }
        (!all.is_empty() && !self.awaits_person().await).then(|| all.join("\n\n"))
    }

    /// The agent has asked a question or declared itself blocked, so its work is not meant to pass yet.
    async fn awaits_person(&self) -> bool {
        let client = self.client.clone().with_token(self.order.token.clone());
        let asked = self.stop.run_until_cancelled(client.run(self.order.lease.run_id)).await;
        matches!(asked, Some(Ok(run)) if run.awaits_person)
    }

    /// With no result to tie to a commit, the server learns only that the work must not go to review.
    async fn block(&self, outcome: Outcome, text: String) -> Outcome {
        let client = self.client.clone().with_token(self.order.token.clone());
        match client.declare_blocked(&RunStatement { text: text.clone() }).await {
            Ok(_) => outcome,
            Err(_) => self.failure(FailureReason::AgentError, text, "Remove the cause"),
        }
    }

    /// Adds to a branch's `work` what a reviewer is to know of it. `is_whole_branch` says that this run's
    /// changes are all that the branch has.
    pub(super) async fn attest(
        &self,
        ready: &Ready<'_>,
        work: &mut Work,
        findings: Findings,
        is_whole_branch: bool,
    ) -> Result<()> {
        work.added_files.extend(findings.added_files);
        let Some(commit) = work.commit.as_deref().filter(|_| !work.is_empty()) else { return Ok(()) };
        let (mirror, url, base) = (&ready.checkout.mirror, &ready.wanted.url, work.base_commit.as_deref());
        let files =
            if is_whole_branch { work.changed_files.clone() } else { mirror.changes(base, commit).await? };
        let checks = self.order.demands.checks_in(url);
        let flags = flags::raise(mirror, &checks, self.set_up_for_checks(url), (base, commit), &files).await;
        let Findings { results, merge, .. } = findings;
        work.evidence = Some(Evidence { flags, results, merge, ..Evidence::of(files) });
        Ok(())
    }

    /// What a reviewer of several branches is shown, and what it must know of that.
    pub(super) async fn under_review(
        &self,
        checkout: &Checkout,
        url: &str,
        commit: String,
    ) -> Result<(String, Option<String>)> {
        let heads = &self.order.demands.footing_in(url).others;
        if heads.len() < 2 {
            return Ok((commit, None));
        }
        let merged = checkout.mirror.combine(heads).await?;
        let note = match &merged.conflicts[..] {
            [] => "This checkout is a temporary merge of the issue's branches.".to_owned(),
            files => format!(
                "This checkout is a temporary merge of the issue's branches, which conflict in: {}",
                listed(files)
            ),
        };
        Ok((merged.commit, Some(note)))
    }
}

impl Findings {
    fn forget_results(&mut self) {
        (self.results, self.merge) = (Vec::new(), None);
    }

    /// What the agent is told. Empty if nothing failed.
    fn complaints(&self, demands: &Demands) -> String {
        let mut text = String::new();
        let merged = self.merge.iter().flat_map(|merge| failures(demands, &merge.results));
        let on_merge =
            merged.map(|failure| (failure, " on the merge of your branch with the issue's others"));
        for ((name, tested), place) in failures(demands, &self.results).map(|it| (it, "")).chain(on_merge) {
            let result = &tested.result;
            if tested.check.is_none() {
                let _ = write!(text, "{}\nUndo those changes.\n\n", result.output);
                continue;
            }
            let _ = write!(
                text,
                "The check {name:?} failed{place}. It runs `{}`, which ended with:",
                result.command
            );
            for line in result.output.lines() {
                let _ = write!(text, "\n> {line}");
            }
            text.push_str("\n\n");
        }
        if let Some(merge) = self.merge.as_ref().filter(|merge| !merge.conflicts.is_empty()) {
            let (files, others) = (listed(&merge.conflicts), merge.commits[1..].join(" and "));
            let _ = write!(
                text,
                "Your branch conflicts with the issue's others in: {files}. Merge {others}.\n\n"
            );
        }
        if text.is_empty() {
            return text;
        }
        if !self.left_out.is_empty() {
            let paths: Vec<_> = self.left_out.iter().map(|file| file.path.clone()).collect();
            let _ = write!(text, "Muster left out of your commit: {}. ", listed(&paths));
        }
        text + "Checks do not see files that git ignores. Fix the cause, then sum up all of your work again."
    }
}

/// The agent's branch in each repository.
fn candidates<'a>(
    place: &'a mut Place,
    workplace: &'a Workplace<'_>,
    findings: &'a mut Findings,
    others: &'a mut Others<'_>,
) -> Vec<Candidate<'a>> {
    let first = workplace.branch().map(|ready| Candidate { place, ready, findings, is_first: true });
    first.into_iter().chain(others.candidates()).collect()
}

/// Code enforces these, but an agent that knows them wastes no round.
fn announcement(demands: &Demands) -> String {
    let mut sentences = Vec::new();
    if !demands.allowed_paths.is_empty() {
        sentences.push(format!("You may change only: {}", spell_paths(&demands.allowed_paths)));
    }
    sentences.extend(demands.checks.iter().map(|check| {
        let place = check.repository_url.as_ref().map(|url| format!(" in {url}")).unwrap_or_default();
        format!("Muster will check your work{place} with `{}`", check.command)
    }));
    sentences.join("\n")
}

fn add_paragraph(text: &mut String, more: &str) {
    text.extend([if text.is_empty() { "" } else { "\n\n" }, more]);
}

fn failures<'a>(demands: &'a Demands, results: &'a [Tested]) -> impl Iterator<Item = (&'a str, &'a Tested)> {
    results.iter().filter(|tested| !tested.result.passed).map(|tested| {
        let check = demands.checks.iter().find(|check| Some(check.id) == tested.check);
        (check.map_or("", |check| check.name.as_str()), tested)
    })
}

fn listed(files: &[String]) -> String {
    let shown = files[..files.len().min(LISTED_FILES)].join(", ");
    match files.len().saturating_sub(LISTED_FILES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
