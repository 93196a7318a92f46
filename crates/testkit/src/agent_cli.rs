//! The real agent CLIs, pinned and installed from npm on first use.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use muster_api::Tokens;
use walkdir::WalkDir;

use crate::{TOKENS_PER_REPLY, stdout_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentCli {
    Claude,
    Codex,
}

impl AgentCli {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    /// Its command, which is also its runtime's key.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn version(self) -> &'static str {
        match self {
            Self::Claude => "2.1.358",
            Self::Codex => "0.177.4",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }

    /// What this CLI has spent after so many of the scripted model's replies.
    pub fn tokens(self, replies: usize) -> Tokens {
        let per_reply = match self {
            Self::Claude => TOKENS_PER_REPLY,
            Self::Codex => Tokens { cache_write_tokens: 0, ..TOKENS_PER_REPLY },
        };
        let mut sum = Tokens::default();
        (0..replies).for_each(|_| sum += per_reply);
        sum
    }

    /// The native executable, which needs no Node. Any user can run it, and it is in nobody's home.
    pub fn executable(self) -> Result<PathBuf> {
        let prefix = cache()?.join(format!("{}-{}", self.name(), self.version()));
        fs::create_dir_all(&prefix)?;
        let lock = File::create(prefix.join("lock"))?;
        lock.lock()?;
        // The link is made last, so an install that was interrupted is done again.
        let link = prefix.join(self.name());
        if !link.is_symlink() {
            symlink(self.install(&prefix)?, &link)?;
        }
        Ok(link.canonicalize()?)
    }

    fn install(self, prefix: &Path) -> Result<PathBuf> {
        let package = format!("{}@{}", self.package(), self.version());
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", &package, "--prefix"])
            .arg(prefix);
        stdout_of(&mut npm)
            .with_context(|| format!("cannot install {package}, which needs Node.js and npm"))?;
        let mut files = WalkDir::new(prefix.join("node_modules")).into_iter().flatten();
        let executable = files.find(|file| file.file_type().is_file() && file.file_name() == self.name());
        Ok(executable.with_context(|| format!("{package} has no executable for this platform"))?.into_path())
    }
}

fn cache() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let cache = Path::new(crate::SCRATCH).join(format!("muster-testkit-{user}"));
    fs::create_dir_all(&cache)?;
    ensure!(cache.symlink_metadata()?.uid() == user, "{} belongs to another user", cache.display());
    Ok(cache)
}
