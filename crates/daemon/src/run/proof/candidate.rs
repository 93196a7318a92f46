//! What is asked of the agent's branch in one repository, around each turn.

use anyhow::Result;
use muster_api::MergeTest;

use super::{Findings, listed, ownership};
use crate::git::Merge;
use crate::run::Run;
use crate::run::branch::Ready;
use crate::run::conversation::Stage;
use crate::run::place::Place;

pub struct Candidate<'a> {
    pub place: &'a mut Place,
    pub ready: &'a Ready<'a>,
    pub findings: &'a mut Findings,
    /// The run starts in it.
    pub is_first: bool,
}

impl Candidate<'_> {
    /// Says which checkout `text` is about, unless it is the one that the agent starts in.
    pub(super) fn locate(&self, text: String) -> String {
        if self.is_first { text } else { format!("In {}:\n{text}", self.place.work_dir().display()) }
    }

    /// Remembered, as a run that ends first leaves the markers in a commit, for the next to find.
    pub(super) fn contest(&mut self, mut files: Vec<String>) -> Result<()> {
        let contested = &mut self.place.memory.contested;
        files.retain(|file| !contested.contains(file));
        if files.is_empty() {
            return Ok(());
        }
        contested.extend(files);
        self.place.remember()
    }

    /// What a commit of the checkout would get wrong, and a check need not notice.
    pub(super) async fn loose_ends(&mut self) -> Option<String> {
        let (checkout, contested) = (&self.ready.checkout, &mut self.place.memory.contested);
        let marked = checkout.marked(contested).await;
        if !marked.is_empty() {
            return Some(self.locate(format!("Conflict markers are left in: {}", listed(&marked))));
        }
        contested.clear();
        let edited = checkout.edited_submodules().await;
        (!edited.is_empty()).then(|| {
            self.locate(format!(
                "The branch cannot carry the changes inside these submodules: {}. Stash those that the work \
                 does not need; the rest are for a person to take from the checkout.",
                listed(&edited)
            ))
        })
    }
}

impl Run<'_> {
    /// Brings the base in if that is asked for. Gives what is left for the agent to do, if anything.
    pub(super) async fn update_from_base(&self, ready: &Ready<'_>) -> Option<String> {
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

    /// Commits what is left, and tests that commit and its merge with the other branches.
    pub(super) async fn examine_branch(
        &self,
        candidate: &mut Candidate<'_>,
        stage: &Stage<'_>,
    ) -> Result<()> {
        let (place, ready, findings) = (&*candidate.place, candidate.ready, &mut *candidate.findings);
        let (demands, mirror, url) = (&self.order.demands, &ready.checkout.mirror, &ready.wanted.url);
        let saved = self.save(ready).await?;
        findings.added_files.extend(saved.added_files);
        findings.left_out = saved.left_out;
        let Some(commit) = saved.commit else { return Ok(()) };
        let base = ready.fork_point(&commit).await;
        if base.as_ref() == Some(&commit) {
            return Ok(());
        }

        let (footing, has_checks) = (demands.footing_in(url), !demands.checks_in(url).is_empty());
        let is_proven = footing.proven.as_ref() == Some(&commit);
        if !is_proven {
            if has_checks && !candidate.is_first {
                self.reporter.notice(format!("Checking the work in {url}"));
            }
            let taken_in = &place.memory.taken_in;
            let paths =
                ownership::test(mirror, demands, &footing.others, taken_in, base.as_deref(), &commit).await?;
            let checks = self.check(place, stage, ready, &commit).await?;
            findings.results = paths.into_iter().chain(checks).collect();
        }
        let has_failed = findings.results.iter().any(|tested| !tested.result.passed);
        if has_failed || !has_checks || footing.others.is_empty() || (is_proven && footing.merge_is_proven) {
            return Ok(());
        }
        let commits = [std::slice::from_ref(&commit), &footing.others[..]].concat();
        let merged = mirror.combine(&commits).await?;
        let results = if !merged.conflicts.is_empty() {
            Vec::new()
        } else if merged.commit == commit && !is_proven {
            findings.results.clone()
        } else {
            self.reporter.notice("Merging the issue's branches, to check them together.");
            self.check(place, stage, ready, &merged.commit).await?
        };
        findings.merge = Some(MergeTest { commits, conflicts: merged.conflicts.clone(), results });
        candidate.contest(merged.conflicts)
    }
}
