//! Runs the user's `git`, so that their configuration and credentials apply.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::error::Problem;

pub struct Git<'a> {
    directory: &'a Path,
}

impl<'a> Git<'a> {
    pub fn at(directory: &'a Path) -> Self {
        Self { directory }
    }

    /// Its stdout, trimmed. A failure carries its stderr.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        tracing::debug!(args = ?args.iter().map(AsRef::as_ref).collect::<Vec<_>>(), "git");
        let output = Command::new("git")
            .current_dir(self.directory)
            // Hooks can live in the tree, and an agent's branch is not reviewed yet.
            .args(["-c", "core.hooksPath=/dev/null"])
            .args(args)
            .stdin(Stdio::null())
            .output()
            .context(Problem::new("cannot run git").hint("Install Git and put it on PATH."))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn commit_at(&self, revision: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", earlier, later]).is_ok()
    }
}
