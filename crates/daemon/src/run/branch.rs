//! Readying an agent's branch before a run, and handing it over afterwards.

use std::sync::Arc;

use anyhow::Result;
use muster_api::Work;
use muster_api::daemon::Checkout as Wanted;

use super::Run;
use super::place::{Branch, Place, Start, TakenIn};
use super::proof::Findings;
use crate::git::{Checkout, Merge, Saved, Upstream};

/// A new file above this is not committed. Git hosts begin to refuse files around here.
pub const MAX_FILE_BYTES: u64 = 50 << 20;
const TAKE_IN: &str = "Take in the commits that people added";

/// A checkout on its branch, ready for the agent.
pub struct Ready<'a> {
    pub wanted: &'a Wanted,
    pub checkout: Checkout,
    pub branch: Branch,
    /// The head as the agent finds it.
    head: Option<String>,
    pub notices: Vec<String>,
    /// What the agent must be told beside its prompt.
    pub briefing: Option<String>,
}

/// The commits at which a checkout can begin, if the mirror does not have its branch.
struct Starts<'a> {
    latest: Option<&'a str>,
    base: Option<String>,
}

impl Run<'_> {
    /// `upstream` is what refreshing the mirror gave, `base` what a new branch starts from, and `latest`
    /// where the agent's last run left the branch, which may have been on another computer.
    pub(super) async fn ready_branch<'a>(
        &self,
        place: &mut Place,
        wanted: &'a Wanted,
        checkout: Checkout,
        upstream: Result<Arc<Upstream>>,
        base: Option<&str>,
        latest: Option<&str>,
    ) -> Result<Ready<'a>> {
        let mirror = checkout.mirror.clone();
        let exists = place.memory.branch.is_some() && place.work_dir().exists();
        let known = place
            .memory
            .branch
            .clone()
            .filter(|known| [&known.wanted, &known.name].contains(&&wanted.branch));
        let mut notices = Vec::new();

        if let Some(last) = place.memory.branch.as_ref().filter(|_| exists && place.memory.has_unsaved_work) {
            let head = mirror.head(&last.name).await;
            let screen = self.screen(MAX_FILE_BYTES);
            notices =
                checkout.save(&last.name, head.as_deref(), &self.commit_message(), screen).await?.notices;
        }
        let mut briefing = None;
        let (upstream, branch) = match (upstream, known) {
            (Err(error), Some(known)) if exists => {
                notices.push(format!(
                    "The repository cannot be reached, so the run goes on with what it has: {error:#}"
                ));
                (None, known)
            }
            (upstream, known) => {
                let upstream = upstream?;
                let base = match (mirror.base(&upstream, base).await, &known) {
                    // A base branch is often deleted once it is merged.
                    (Err(_), Some(known)) => known.base.clone(),
                    (base, _) => base?,
                };
                let was_here =
                    exists || wanted.branch_is_new || latest.or(upstream.branch(&wanted.branch)).is_some();
                if !was_here && mirror.head(&wanted.branch).await.is_none() {
                    let lost = format!(
                        "Earlier runs' work on {} was never pushed and is not on this computer, so the branch starts again from its base.",
                        wanted.branch
                    );
                    notices.push(lost.clone());
                    briefing = Some(lost);
                }
                let starts = Starts { latest, base };
                let branch = self.enter_branch(place, wanted, &checkout, &upstream, starts, known).await?;
                (Some(upstream), branch)
            }
        };

        let mut ready = Ready { wanted, checkout, head: None, branch, notices, briefing };
        let theirs = upstream.as_ref().and_then(|upstream| upstream.branch(&ready.branch.name));
        let is_clean = match latest.filter(|_| latest != theirs) {
            Some(latest) => ready.take_in(latest, "that another computer added").await?,
            None => true,
        };
        if let Some(theirs) = theirs.filter(|_| is_clean) {
            if let Some(ours) = latest.filter(|ours| *ours != theirs) {
                let before = mirror.fork_point(ours, theirs).await;
                if before.as_deref() != Some(theirs) {
                    place.memory.taken_in.push(TakenIn { before, theirs: theirs.to_owned() });
                }
            }
            ready.take_in(theirs, "that people added").await?;
        }
        let is_untouched = !exists && wanted.branch_is_new && place.memory.start.is_none();
        ready.head = if is_untouched { ready.branch.base.clone() } else { ready.checkout.head().await };

        let run = self.order.lease.run_id;
        if place.start_of(run).is_none() {
            place.memory.start = Some(Start { run, commit: ready.head.clone(), files: Default::default() });
        }
        place.memory.has_unsaved_work = true;
        place.remember()?;
        Ok(ready)
    }

    /// Makes the checkout if there is none, and puts it on the branch if it is not there yet.
    async fn enter_branch(
        &self,
        place: &mut Place,
        wanted: &Wanted,
        checkout: &Checkout,
        upstream: &Upstream,
        Starts { latest, base }: Starts<'_>,
        known: Option<Branch>,
    ) -> Result<Branch> {
        let exists = place.memory.branch.is_some() && place.work_dir().exists();
        let is_there = exists && known.is_some();
        let update = async {
            if exists {
                return checkout.update_origin().await;
            }
            place.set_work_aside()?;
            checkout.create().await
        };
        let choose = async {
            let name = match known {
                Some(known) => known.name,
                None if !wanted.branch_is_new => wanted.branch.clone(),
                None => {
                    return Ok((
                        checkout.mirror.claim(upstream, &wanted.branch, base.as_deref()).await?,
                        base.clone(),
                    ));
                }
            };
            let ours = if is_there { None } else { checkout.mirror.head(&name).await };
            let start = ours.or(latest.or(upstream.branch(&name)).map(str::to_owned)).or(base.clone());
            anyhow::Ok((name, start))
        };
        let ((), (name, start)) = tokio::try_join!(update, choose)?;
        if !is_there {
            checkout.begin(&name, start.as_deref()).await?;
        }
        let branch = Branch { wanted: wanted.branch.clone(), name, base };
        place.memory.is_set_up &= exists;
        place.memory.branch = Some(branch.clone());
        Ok(branch)
    }

    /// Commits what is left, and copies the branch to the mirror.
    pub(super) async fn save(&self, ready: &Ready<'_>) -> Result<Saved> {
        let Ready { checkout, branch, head, .. } = ready;
        let saved = checkout
            .save(&branch.name, head.as_deref(), &self.commit_message(), self.screen(MAX_FILE_BYTES))
            .await?;
        saved.notices.iter().for_each(|notice| self.reporter.notice(notice));
        Ok(saved)
    }

    /// Saves the branch, and publishes it if that is due.
    pub(super) async fn hand_over(
        &self,
        place: &mut Place,
        ready: &Ready<'_>,
        findings: Findings,
    ) -> Result<Work> {
        let Ready { checkout, branch, .. } = ready;
        let saved = self.save(ready).await?;
        (place.memory.has_unsaved_work, place.memory.only_here) = (false, saved.only_here);
        place.has_saved = true;
        place.remember()?;
        let mut work = Work { added_files: saved.added_files, left_out: saved.left_out, ..Work::default() };
        let Some(commit) = saved.commit else { return Ok(work) };

        let start = place.start_of(self.order.lease.run_id).and_then(|start| start.commit.as_deref());
        let (changes, base_commit) =
            tokio::join!(checkout.mirror.changes(start, &commit), ready.fork_point(&commit));
        work.changed_files = changes?;
        work.changed_file_count = work.changed_files.len().try_into()?;
        let mut is_whole_branch = start == base_commit.as_deref();
        (work.commit, work.base_commit) = (Some(commit.clone()), base_commit);

        // A stopping daemon does not wait for a remote. The run's next attempt will.
        let may_push = ready.wanted.publish && !self.workspace.machine.stopping.is_cancelled();
        if !work.is_empty() && (checkout.mirror.is_local() || may_push) {
            match ready.publish().await {
                Ok(commit) => (work.commit, work.published) = (Some(commit), true),
                Err(error) => {
                    work.commit = checkout.mirror.head(&branch.name).await;
                    work.publish_error = Some(format!("{error:#}"));
                }
            }
        }
        if let Some(theirs) = work.commit.clone().filter(|now| *now != commit) {
            place.memory.taken_in.push(TakenIn { before: Some(commit), theirs });
            place.remember()?;
            is_whole_branch = false;
        }
        self.attest(ready, &mut work, findings, is_whole_branch).await?;
        Ok(work)
    }

    fn commit_message(&self) -> String {
        let title = self.order.title.replace(char::is_control, " ");
        format!("{}: {title}\n", self.order.subject)
    }
}

impl Ready<'_> {
    pub async fn fork_point(&self, commit: &str) -> Option<String> {
        self.checkout.mirror.fork_point(self.branch.base.as_deref()?, commit).await
    }

    /// False if that leaves conflicts.
    async fn take_in(&mut self, commit: &str, which: &str) -> Result<bool> {
        let name = &self.branch.name;
        match self.checkout.merge(commit, &format!("Take in the commits {which}")).await? {
            Merge::NothingNew => {}
            Merge::Done => self.notices.push(format!("Took in the commits {which} to {name}.")),
            Merge::Conflicts(files) => {
                let files = files.join(", ");
                self.briefing = Some(format!(
                    "Merging the commits {which} to your branch left conflicts to resolve first, in: {files}"
                ));
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// If people added commits during the run, those are merged in first.
    async fn publish(&self) -> Result<String> {
        let (mirror, name) = (&self.checkout.mirror, &self.branch.name);
        let refusal = match mirror.publish(name).await {
            Ok(commit) => return Ok(commit),
            Err(refusal) => refusal,
        };
        let Ok(upstream) = mirror.refresh().await else { return Err(refusal) };
        match upstream.branch(name) {
            Some(theirs) if self.checkout.merge_cleanly(theirs, TAKE_IN).await? => {
                self.checkout.hand_in(name).await?;
                mirror.publish(name).await
            }
            _ => Err(refusal),
        }
    }
}
