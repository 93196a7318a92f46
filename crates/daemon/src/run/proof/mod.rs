//! Holding an agent to its checks and its paths. What fails goes back to the same conversation.

mod bench;
mod flags;
mod ownership;

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use muster_api::daemon::{Outcome, Resume};
use muster_api::{
    Demands, Evidence, FailureReason, LeftOut, MergeTest, RunStatement, Tested, Work, spell_paths,
};

use super::Run;
use super::branch::Ready;
use super::conversation::Stage;
use super::outputs::Stamp;
use super::place::Place;
use super::workplace::{Kind, Workplace};
use crate::git::{Checkout, Merge, Mirror};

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
        findings: &mut Findings,
    ) -> Outcome {
        let demands = &self.order.demands;
        self.order.notices.iter().chain(&workplace.notices).for_each(|notice| self.reporter.notice(notice));
        let mut needs_agent = !demands.is_upkeep;
        if let Some(ready) = workplace.branch().filter(|_| demands.is_upkeep || demands.update_from_base) {
            needs_agent |= ready.checkout.is_merging();
            if let Some(task) = self.update_from_base(ready).await {
                add_paragraph(&mut stage.briefing, &task);
                needs_agent = true;
            }
        }

        let (mut earlier, mut outcome) = (
            self.order.resume.clone().filter(|_| !place.has_moved),
            Outcome::Completed { summary: String::new() },
        );
        let is_checked = !matches!(workplace.kind, Kind::ReadOnly)
            && (!demands.checks.is_empty() || !demands.allowed_paths.is_empty());
        if is_checked && earlier.is_none() {
            add_paragraph(&mut stage.briefing, &announcement(demands));
        }
        let checkout = workplace.branch().map(|ready| &ready.checkout);
        // The files whose conflicts the agent is asked to resolve.
        let mut contested = match checkout.filter(|checkout| checkout.is_merging()) {
            Some(checkout) => checkout.unmerged().await.unwrap_or_default(),
            None => Vec::new(),
        };
        for returns in 0.. {
            if needs_agent {
                outcome = self.converse(place, &stage, earlier.as_ref()).await;
                let session = self.session.lock().expect("no panic under this lock").clone();
                earlier = session.map(|session_id| Resume { session_id, prompt: String::new() });
            }
            if !matches!(outcome, Outcome::Completed { .. }) {
                break;
            }
            if let Some(text) = self.unresolved(checkout, &contested).await {
                if returns == RETURNS {
                    return self.block(outcome, text).await;
                }
                (stage.briefing, needs_agent) = (text, true);
                continue;
            }
            if !is_checked {
                break;
            }
            let examined = self.examine(place, &stage, workplace, findings).await;
            if self.stop.is_cancelled() {
                return self.stopped();
            }
            let complaints = match examined {
                Ok(()) => findings.complaints(demands),
                Err(error) => {
                    self.reporter.notice(format!("The checks could not be run: {error:#}"));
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
                if workplace.branch().is_some() {
                    break;
                }
                let names: Vec<_> = failures(demands, &findings.results).map(|(name, _)| name).collect();
                let text = format!("Checks failed: {}. The run's transcript shows why.", names.join(", "));
                return self.block(outcome, text).await;
            }
            contested.extend(findings.merge.iter().flat_map(|merge| merge.conflicts.clone()));
            (stage.briefing, needs_agent) = (complaints, true);
        }
        outcome
    }

    /// Gives what is left for the agent to do, if anything.
    async fn update_from_base(&self, ready: &Ready<'_>) -> Option<String> {
        let base = ready.branch.base.as_deref().filter(|_| self.order.demands.update_from_base)?;
        if ready.checkout.is_merging() {
            return Some(format!("Then commit, and merge {base}, the latest commit of your base."));
        }
        let notice = match ready.checkout.merge(base, "Update from base").await {
            Ok(Merge::NothingNew) => "The branch already has all of its base.",
            Ok(Merge::Done) => "Brought the base into the branch.",
            Ok(Merge::Conflicts(files)) => {
                let files = listed(&files);
                return Some(format!(
                    "Merging your base into your branch left conflicts to resolve, in: {files}"
                ));
            }
            Err(error) => {
                return Some(format!(
                    "Merge {base}, the latest commit of your base. Muster's try: {error:#}"
                ));
            }
        };
        self.reporter.notice(notice);
        None
    }

    async fn examine(
        &self,
        place: &mut Place,
        stage: &Stage<'_>,
        workplace: &Workplace<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        (findings.results, findings.merge) = (Vec::new(), None);
        let is_watched = workplace.branch().is_none() && !self.order.demands.allowed_paths.is_empty();
        if is_watched {
            findings.trespass = self.trespass(place, stage, findings.stamps.take()).await?;
        }
        if findings.trespass.is_some() || self.awaits_person().await {
            return Ok(());
        }
        let Some(ready) = workplace.branch() else {
            findings.results = self.check_in_place(stage).await;
            if is_watched && findings.results.iter().any(|tested| !tested.result.passed) {
                findings.stamps = Some(self.stamps(place).await?);
            }
            return Ok(());
        };
        let (demands, mirror) = (&self.order.demands, &ready.checkout.mirror);
        let saved = self.save(ready).await?;
        findings.added_files.extend(saved.added_files);
        findings.left_out = saved.left_out;
        let Some(commit) = saved.commit else { return Ok(()) };
        let base = ready.fork_point(&commit).await;
        if base.as_ref() == Some(&commit) {
            return Ok(());
        }

        let is_proven = demands.proven.as_ref() == Some(&commit);
        if !is_proven {
            let paths =
                ownership::test(mirror, demands, &place.memory.taken_in, base.as_deref(), &commit).await?;
            let checks = self.check(place, stage, mirror, &commit).await?;
            findings.results = paths.into_iter().chain(checks).collect();
        }
        let has_failed = findings.results.iter().any(|tested| !tested.result.passed);
        if has_failed
            || demands.checks.is_empty()
            || demands.others.is_empty()
            || (is_proven && demands.merge_is_proven)
        {
            return Ok(());
        }
        let commits = [std::slice::from_ref(&commit), &demands.others[..]].concat();
        let merged = mirror.combine(&commits).await?;
        let results = if !merged.conflicts.is_empty() {
            Vec::new()
        } else if merged.commit == commit && !is_proven {
            findings.results.clone()
        } else {
            self.reporter.notice("Merging the issue's branches, to check them together.");
            self.check(place, stage, mirror, &merged.commit).await?
        };
        findings.merge = Some(MergeTest { commits, conflicts: merged.conflicts, results });
        Ok(())
    }

    /// Saving would commit the markers, and a check need not read the files that have them.
    async fn unresolved(&self, checkout: Option<&Checkout>, contested: &[String]) -> Option<String> {
        let marked = checkout?.marked(contested).await;
        (!marked.is_empty() && !self.awaits_person().await)
            .then(|| format!("Conflict markers are left in: {}", listed(&marked)))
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
        mirror: &Mirror,
        work: &mut Work,
        findings: Findings,
        is_whole_branch: bool,
    ) -> Result<()> {
        work.added_files.extend(findings.added_files);
        let Some(commit) = work.commit.as_deref().filter(|_| !work.is_empty()) else { return Ok(()) };
        let base = work.base_commit.as_deref();
        let files =
            if is_whole_branch { work.changed_files.clone() } else { mirror.changes(base, commit).await? };
        let flags =
            flags::raise(mirror, &self.order.demands.checks, self.set_up_command(), (base, commit), &files)
                .await;
        let Findings { results, merge, .. } = findings;
        work.evidence = Some(Evidence { flags, results, merge, ..Evidence::of(files) });
        Ok(())
    }

    /// What a reviewer of several branches is shown, and what it must know of that.
    pub(super) async fn under_review(
        &self,
        checkout: &Checkout,
        commit: String,
    ) -> Result<(String, Option<String>)> {
        let heads = &self.order.demands.others;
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
            let (files, others) = (listed(&merge.conflicts), demands.others.join(" and "));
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

/// Code enforces these, but an agent that knows them wastes no round.
fn announcement(demands: &Demands) -> String {
    let mut sentences = Vec::new();
    if !demands.allowed_paths.is_empty() {
        sentences.push(format!("You may change only: {}", spell_paths(&demands.allowed_paths)));
    }
    sentences.extend(
        demands.checks.iter().map(|check| format!("Muster will check your work with `{}`", check.command)),
    );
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
