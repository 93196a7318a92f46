//! The repositories that a run gets with `muster repo checkout`. Each is kept like its first.

use std::mem::take;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use muster_api::daemon::{Access, Checkout as Wanted};
use muster_api::{OtherWork, Work};

use tokio::sync::Mutex;

use super::Run;
use super::place::{Place, Requested};
use super::proof::{Candidate, Findings};
use super::workplace::Workplace;
use crate::files::{create_private_dir, digest};
use crate::process::Cell;

/// How many a prompt names.
const NAMED: usize = 20;

pub struct Others<'a> {
    first_dir: PathBuf,
    /// For the daemon's own git.
    cell: Cell,
    all: Vec<Other<'a>>,
}

struct Other<'a> {
    wanted: &'a Wanted,
    place: Place,
    workplace: Option<Workplace<'a>>,
    findings: Findings,
}

impl Others<'_> {
    /// The branches that the agent has, unless it has done away with their checkouts.
    pub fn candidates(&mut self) -> Vec<Candidate<'_>> {
        let mut candidates = Vec::new();
        for Other { place, workplace, findings, .. } in &mut self.all {
            let is_there = require_no_link(place).is_ok() && place.work_dir().exists();
            if let Some(ready) = workplace.as_ref().and_then(Workplace::branch).filter(|_| is_there) {
                candidates.push(Candidate { place, ready, findings, is_first: false });
            }
        }
        candidates
    }
}

impl<'a> Run<'a> {
    /// Opens the agent's `cell` to them, and readies those that it has had before.
    pub(super) async fn ready_others(
        &self,
        place: &Place,
        (git_cell, cell): (&Cell, &mut Cell),
        first: &mut Workplace<'_>,
    ) -> Result<Others<'a>> {
        let mut others = Others { first_dir: place.work_dir(), cell: git_cell.clone(), all: Vec::new() };
        let offered = &self.order.other_repositories;
        if offered.is_empty() {
            return Ok(others);
        }
        // A sandbox cannot be widened once the agent has started, and its rules need their directories.
        create_private_dir(&place.repositories_dir())?;
        let mut readable = vec![place.repositories_dir()];
        for wanted in offered {
            if let Ok(mirror) = self.mirror_of(wanted) {
                create_private_dir(&mirror.path)?;
                readable.push(mirror.path.clone());
            }
            others.all.push(Other {
                wanted,
                place: place.for_other(&directory_name(&wanted.url))?,
                workplace: None,
                findings: Findings::default(),
            });
        }
        let agent_writes = offered.iter().all(|wanted| wanted.access == Access::Write);
        for (policy, writes) in [(&mut others.cell.policy, true), (&mut cell.policy, agent_writes)] {
            let Some(policy) = policy else { continue };
            readable.iter().for_each(|path| policy.allow_reading(path));
            if writes {
                policy.allow_writing(&place.repositories_dir());
            }
        }

        for other in &mut others.all {
            let url = &other.wanted.url;
            let is_reviewed = matches!(other.wanted.access, Access::ReadOnly { commit: Some(_) });
            if other.place.memory.requested.is_some() || !other.wanted.branch_is_new || is_reviewed {
                match self.ready_other(other, &others.cell).await {
                    Ok(told) => {
                        first
                            .briefing
                            .push(format!("{url} is checked out in {}", other.place.work_dir().display()));
                        first.briefing.extend(told);
                    }
                    Err(error) => first.announce(format!("{url} could not be readied: {error:#}")),
                }
            }
        }
        let unused = others.all.iter().filter(|other| other.workplace.is_none());
        let unused: Vec<_> = unused.take(NAMED).map(|other| other.wanted.url.as_str()).collect();
        if self.order.resume.is_none() && !unused.is_empty() {
            first.briefing.push(format!("`muster repo checkout URL` gets you: {}", unused.join(", ")));
        }
        Ok(others)
    }

    /// Answers `muster repo checkout` until `work` is done.
    pub(super) async fn serve_others<T>(
        &self,
        others: &Mutex<Others<'a>>,
        work: impl Future<Output = T>,
    ) -> T {
        let mut requests = self.mailbox.checkout_requests();
        let serve = async {
            while let Some(request) = requests.recv().await {
                let mut others = others.lock().await;
                let _ = request.reply.send(self.check_out(&mut others, &request.url, request.base).await);
            }
            std::future::pending().await
        };
        tokio::select! {
            result = work => result,
            never = serve => never,
        }
    }

    /// A repeat gives the same directory, as it is.
    async fn check_out(&self, others: &mut Others<'a>, url: &str, base: Option<String>) -> Result<PathBuf> {
        if self.order.checkout.as_ref().is_some_and(|first| is_same(&first.url, url)) {
            return Ok(others.first_dir.clone());
        }
        let other = others.all.iter_mut().find(|other| is_same(&other.wanted.url, url));
        let other = other.with_context(|| {
            format!(
                "{url} is not among the project's or the workspace's repositories that this computer can have"
            )
        })?;
        if other.workplace.is_none() {
            // Saving and repairing what an earlier run left are safe only while no agent can interfere.
            ensure!(!other.place.memory.has_unsaved_work, "{url} could not be readied when the run began");
            other.place.memory.requested = Some(Requested { base });
            self.ready_other(other, &others.cell)
                .await?
                .into_iter()
                .for_each(|told| self.reporter.notice(told));
        }
        Ok(other.place.work_dir())
    }

    /// Gives what the agent should know.
    async fn ready_other(&self, other: &mut Other<'a>, cell: &Cell) -> Result<Vec<String>> {
        let Other { wanted, place, .. } = other;
        require_no_link(place)?;
        let mut sources = self.gather(wanted, self.mirror_of(wanted)?).await;
        sources.base = place.memory.requested.as_ref().and_then(|asked| asked.base.clone()).or(sources.base);
        let cell = Cell { directory: place.work_dir(), ..cell.clone() };
        let mut workplace = self.ready_checkout(place, &cell, sources).await?;
        place.remember()?;
        workplace
            .notices
            .drain(..)
            .for_each(|notice| self.reporter.notice(format!("{}: {notice}", wanted.url)));
        let told = workplace.briefing.drain(..).map(|told| format!("{}: {told}", wanted.url)).collect();
        other.workplace = Some(workplace);
        Ok(told)
    }

    /// Saves each that was checked out, also if another cannot be, and adds them to `work`.
    pub(super) async fn hand_over_others(
        &self,
        others: &mut Others<'_>,
        mut work: Result<Work>,
    ) -> Result<Work> {
        for Other { wanted, place, workplace, findings } in &mut others.all {
            let Some(ready) = workplace.as_ref().and_then(Workplace::branch) else { continue };
            let saved = async {
                require_no_link(place)?;
                if !place.work_dir().exists() {
                    // The agent has done away with it, and the mirror has what earlier runs left.
                    place.memory.has_unsaved_work = false;
                    return place.remember().map(|()| Work::default());
                }
                self.hand_over(place, ready, take(findings)).await
            };
            match (saved.await, &mut work) {
                // An old branch with nothing of its own tells the server that someone has merged it.
                (Ok(saved), Ok(work)) if !saved.is_empty() || !wanted.branch_is_new => {
                    work.other_repositories.extend(saved.commit.map(|commit| {
                        OtherWork {
                            url: wanted.url.clone(),
                            branch: ready.branch.name.clone(),
                            commit,
                            base_commit: saved.base_commit,
                            changed_file_count: saved.changed_file_count,
                            published: saved.published,
                            evidence: saved.evidence,
                            publish_error: saved
                                .publish_error
                                .map(|error| self.reporter.with_mask(|mask| mask.clean(&error, 4000))),
                        }
                    }))
                }
                (Err(error), Ok(_)) => {
                    work = Err(error.context(format!("in {}", place.work_dir().display())))
                }
                _ => {}
            }
        }
        work
    }
}

/// The agent can replace the directory, and the daemon must not be led out of the place.
fn require_no_link(place: &Place) -> Result<()> {
    ensure!(!place.work_dir().is_symlink(), "the checkout has been replaced with a link");
    Ok(())
}

fn trimmed(url: &str) -> &str {
    url.trim().trim_end_matches('/').trim_end_matches(".git")
}

fn is_same(url: &str, other: &str) -> bool {
    trimmed(url).eq_ignore_ascii_case(trimmed(other))
}

/// Two repositories can have one name.
fn directory_name(url: &str) -> String {
    let name = trimmed(url).rsplit(['/', ':']).next().unwrap_or_default();
    let name: String = name.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).take(40).collect();
    format!("{name}-{}", &digest(url)[..8])
}
