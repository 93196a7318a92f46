//! What a run finds in its directory.

use std::mem::take;

use anyhow::{Result, ensure};
use muster_api::Branch;
use muster_api::daemon::{Access, Checkout as Wanted};

use super::Run;
use super::branch::Ready;
use super::place::Place;
use super::sources::Sources;
use crate::git::{Checkout, Upstream};
use crate::process::Cell;

pub struct Workplace<'a> {
    pub kind: Kind<'a>,
    pub notices: Vec<String>,
    /// What the agent must be told beside its prompt, a paragraph each.
    pub briefing: Vec<String>,
}

pub enum Kind<'a> {
    /// With no repository.
    Plain,
    Branch(Box<Ready<'a>>),
    ReadOnly,
}

impl<'a> Workplace<'a> {
    fn of(kind: Kind<'a>) -> Self {
        Self { kind, notices: Vec::new(), briefing: Vec::new() }
    }

    pub fn branch(&self) -> Option<&Ready<'a>> {
        if let Kind::Branch(ready) = &self.kind { Some(ready) } else { None }
    }

    /// Takes from the agent's `cell` what only the daemon's git may do.
    pub fn confine(&self, cell: &mut Cell) {
        if let (Kind::ReadOnly, Some(policy)) = (&self.kind, &mut cell.policy) {
            policy.forbid_writing(&cell.directory);
        }
    }

    fn announce(&mut self, text: String) {
        self.notices.push(text.clone());
        self.briefing.push(text);
    }
}

impl Run<'_> {
    /// `cell` is where the daemon's own git runs.
    pub(super) async fn ready_workplace<'a>(
        &self,
        place: &mut Place,
        cell: &Cell,
        sources: Option<Sources<'a>>,
    ) -> Result<Workplace<'a>> {
        let Some(Sources { wanted, mirror, upstream, mut branches }) = sources else {
            self.ready_directory(place).await?;
            return Ok(Workplace::of(Kind::Plain));
        };
        let checkout = Checkout::new(mirror, cell.clone());
        let mut workplace = match &wanted.access {
            Access::ReadOnly { commit } => {
                let mut workplace = Workplace::of(Kind::ReadOnly);
                let commit = match commit {
                    Some(commit) => {
                        let commit = present(&checkout, commit, &branches).await?;
                        let (commit, note) = self.under_review(&checkout, commit).await?;
                        workplace.briefing.extend(note);
                        Some(commit)
                    }
                    None => base(&checkout, wanted, &*upstream?).await?,
                };
                place.park().await?;
                checkout.create().await?;
                if let Some(commit) = commit {
                    checkout.detach(&commit).await?;
                }
                workplace
            }
            Access::Write => {
                place.unpark().await?;
                let own = branches.extract_if(.., |(branch, _)| branch.name == wanted.branch).next();
                let latest = own.as_ref().filter(|(_, had)| had.is_ok()).map(|(own, _)| own.commit.as_str());
                let mut ready = self.ready_branch(place, wanted, checkout.clone(), upstream, latest).await?;
                let (notices, briefing) = (take(&mut ready.notices), Vec::from_iter(ready.briefing.take()));
                let mut workplace = Workplace { kind: Kind::Branch(Box::new(ready)), notices, briefing };
                if let Some((_, Err(error))) = own {
                    workplace.notices.push(unavailable(&wanted.branch, &error));
                }
                workplace
            }
        };

        let mut readable = Vec::new();
        for (branch, had) in branches {
            match had {
                Ok(()) => readable.push(branch),
                Err(error) => workplace.announce(unavailable(&branch.name, &error)),
            }
        }
        checkout.show(&readable).await?;
        if !readable.is_empty() {
            let names: Vec<_> = readable.iter().map(|branch| branch.name.as_str()).collect();
            workplace
                .briefing
                .push(format!("Branches of this issue that git can read here: {}", names.join(", ")));
        }
        Ok(workplace)
    }
}

async fn base(checkout: &Checkout, wanted: &Wanted, upstream: &Upstream) -> Result<Option<String>> {
    checkout.mirror.base(upstream, wanted.base.as_deref()).await
}

/// A run that is to look at one commit must not be shown another.
async fn present(checkout: &Checkout, commit: &str, branches: &[(&Branch, Result<()>)]) -> Result<String> {
    let failed =
        branches.iter().find_map(|(branch, had)| Some(unavailable(&branch.name, had.as_ref().err()?)));
    ensure!(
        checkout.mirror.has(commit).await,
        failed.unwrap_or_else(|| format!("this computer does not have the commit {commit}"))
    );
    Ok(commit.to_owned())
}

fn unavailable(branch: &str, error: &anyhow::Error) -> String {
    format!("The latest work on {branch} cannot be had on this computer: {error:#}")
}
