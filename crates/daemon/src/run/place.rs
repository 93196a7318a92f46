//! The directory that an agent keeps for an issue, a chat or an autopilot, from run to run.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use muster_api::RunId;
use muster_api::daemon::Order;
use serde::{Deserialize, Serialize};

use crate::files::{
    blocking, create_private_dir, digest, open_to_append, read_json, remove_tree, write_json,
};
use crate::workspace::Workspace;

const PARKED: &str = "parked";

pub struct Place {
    root: PathBuf,
    pub lock: Arc<File>,
    pub memory: Memory,
}

/// What the daemon knows about a place. It is kept where the run cannot change it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub branch: Option<Branch>,
    /// The set-up command has succeeded here.
    pub is_set_up: bool,
    /// A run began and did not get to save its work.
    pub has_unsaved_work: bool,
    pub start: Option<Start>,
    pub instructions: Option<Instructions>,
    pub taken_in: Vec<TakenIn>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Branch {
    /// What the server asked for, which may have been taken.
    pub wanted: String,
    pub name: String,
    /// The base's commit at the last contact with the repository.
    pub base: Option<String>,
}

/// Commits that people added to the branch, which are not held against the agent's paths.
#[derive(Serialize, Deserialize)]
pub struct TakenIn {
    pub before: Option<String>,
    pub theirs: String,
}

/// What a run's first attempt found, so that a later one can still say what the run changed.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub run: RunId,
    pub commit: Option<String>,
    pub files: BTreeMap<String, super::outputs::Stamp>,
}

/// Digests of what the conversation was told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instructions {
    pub first: String,
    pub latest: String,
}

impl Place {
    /// Waits until no process of an earlier run is left there, even one of a daemon that was killed.
    pub async fn enter(workspace: &Workspace, order: &Order) -> Result<Self> {
        let repository = order.checkout.as_ref().map_or("", |checkout| &checkout.url);
        let name = digest(&format!("{} {} {repository}", order.agent_id, order.subject.id()));
        let root = workspace.root.join("runs").join(name);
        blocking(move || {
            let lock = open_to_append(&root.join("lock"))?;
            lock.lock()?;
            let memory = read_json(&root.join("memory.json"))?.unwrap_or_default();
            Ok(Self { root, lock: Arc::new(lock), memory })
        })
        .await
    }

    pub fn work_dir(&self) -> PathBuf {
        self.root.join("work")
    }

    pub fn private_home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The run can read it and not change it.
    pub fn skills_dir(&self) -> PathBuf {
        self.root.join("skills")
    }

    /// For the clean checkouts that checks run in. The run cannot reach it.
    pub fn checks_dir(&self) -> PathBuf {
        self.root.join("checks")
    }

    pub fn remember(&self) -> Result<()> {
        write_json(&self.root.join("memory.json"), &self.memory)
    }

    /// Clears the way for a new work directory, and keeps the old one.
    pub fn set_work_aside(&self) -> Result<()> {
        if self.work_dir().symlink_metadata().is_ok() {
            let aside = tempfile::Builder::new().prefix("set-aside-").tempdir_in(&self.root)?.keep();
            std::fs::rename(self.work_dir(), aside.join("work"))?;
        }
        Ok(())
    }

    /// Clears the work directory for a read-only run. It keeps its path, to which conversations are
    /// tied, while the agent's own checkout waits beside it.
    pub async fn park(&self) -> Result<()> {
        let (work, parked) = (self.work_dir(), self.root.join(PARKED));
        blocking(move || {
            if parked.exists() {
                return remove_tree(&work);
            }
            create_private_dir(&work)?;
            Ok(std::fs::rename(work, parked)?)
        })
        .await
    }

    /// Drops what a read-only run left, and brings the agent's own checkout back if it has one.
    pub async fn unpark(&self) -> Result<()> {
        let (work, parked) = (self.work_dir(), self.root.join(PARKED));
        if !parked.exists() {
            return Ok(());
        }
        blocking(move || {
            remove_tree(&work)?;
            // This succeeds only on the empty directory that stood for no checkout.
            Ok(std::fs::remove_dir(&parked).or_else(|_| std::fs::rename(parked, work))?)
        })
        .await
    }

    /// The start of this run, if an earlier attempt recorded it.
    pub fn start_of(&self, run: RunId) -> Option<&Start> {
        self.memory.start.as_ref().filter(|start| start.run == run)
    }
}
