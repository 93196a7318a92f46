//! Bringing a mirror up to date: with its repository, and with the branches on other computers.

use std::io::Write;
use std::pin::pin;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use muster_api::daemon::Checkout as Wanted;
use muster_api::{Branch, BranchQuery};

use super::Run;
use crate::git::{Mirror, Upstream};

pub struct Sources<'a> {
    pub wanted: &'a Wanted,
    pub mirror: Arc<Mirror>,
    /// The branch, tag or commit that work starts from; the default branch if absent.
    pub base: Option<String>,
    /// What refreshing the mirror gave.
    pub upstream: Result<Arc<Upstream>>,
    /// The branches that have commits, and whether the mirror now holds them.
    pub branches: Vec<(&'a Branch, Result<()>)>,
}

impl Run<'_> {
    pub(super) fn mirror_of(&self, wanted: &Wanted) -> Result<Arc<Mirror>> {
        if wanted.directory.is_some() {
            self.workspace.machine.sandbox.admit_directory(&wanted.url)?;
        }
        self.workspace.mirror(&wanted.url)
    }

    pub(super) async fn gather<'a>(&self, wanted: &'a Wanted, mirror: Arc<Mirror>) -> Sources<'a> {
        let upstream = mirror.refresh().await;
        let mut branches = Vec::new();
        for branch in wanted.branches.iter().filter(|branch| branch.commit != branch.base_commit) {
            branches.push((branch, self.obtain(&mirror, branch).await));
        }
        Sources { wanted, mirror, base: wanted.base.clone(), upstream, branches }
    }

    /// Has the server relay a branch from its computer, unless the mirror holds it.
    pub(super) async fn obtain(&self, mirror: &Mirror, branch: &Branch) -> Result<()> {
        if mirror.has(&branch.commit).await {
            return Ok(());
        }
        let query =
            BranchQuery { agent_id: Some(branch.agent_id), repository: Some(branch.repository_url.clone()) };
        let client = self.client.clone().with_token(self.order.token.clone());
        let mut chunks = pin!(client.bundle(&self.order.subject.to_string(), &query).await?);
        let mut bundle = tempfile::NamedTempFile::new_in(&mirror.path)
            .context("this computer has no copy of the repository")?;
        while let Some(chunk) = chunks.try_next().await? {
            bundle.write_all(&chunk)?;
        }
        mirror.unbundle(bundle.path()).await?;
        ensure!(mirror.has(&branch.commit).await, "its computer no longer has the commit {}", branch.commit);
        Ok(())
    }
}
