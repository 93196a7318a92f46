//! Where each CLI comes from.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::AgentCli;
use crate::install::{from_conda_forge, installed, node, npm_install};
use crate::stdout_of;

pub enum Source {
    /// An npm package that holds an executable which needs no Node.
    Native(&'static str),
    Node(&'static str),
    Python(&'static str),
}

impl AgentCli {
    pub fn executable(self) -> Result<PathBuf> {
        let (name, source, version) = self.release();
        installed(name, version, |prefix| match source {
            Source::Native(package) => native(&format!("{package}@{version}"), name, prefix),
            Source::Node(package) => {
                npm_install(&format!("{package}@{version}"), prefix)?;
                if self == Self::MiniMax {
                    build_addon("better-sqlite3", prefix)?;
                }
                let program = prefix.join("node_modules/.bin").join(self.command());
                if let (Self::OpenClaw, Some((_, node))) = (self, self.interpreter()?) {
                    // Its first command finishes installing it, which a sandboxed one could not.
                    let mut first = Command::new(node);
                    first.arg(&program).args(["agent", "--help"]).env_clear();
                    stdout_of(first.env("HOME", prefix.join("home")).env("PATH", "/usr/bin:/bin"))?;
                }
                Ok(program)
            }
            Source::Python(package) => {
                let env = prefix.join("env");
                stdout_of(Command::new("/usr/bin/python3").args(["-m", "venv"]).arg(&env))?;
                stdout_of(
                    Command::new(env.join("bin/pip")).args(["install", &format!("{package}=={version}")]),
                )?;
                Ok(env.join("bin").join(name))
            }
        })
    }

    /// The name and file of the interpreter that it looks for on PATH.
    pub(super) fn interpreter(self) -> Result<Option<(&'static str, PathBuf)>> {
        Ok(match self.release().1 {
            _ if self == Self::OhMyPi => Some(("bun", bun()?)),
            _ if self == Self::OpenClaw => Some(("node", from_conda_forge("nodejs", "24.16.0", "node")?)),
            Source::Node(_) => Some(("node", node()?)),
            Source::Native(_) | Source::Python(_) => None,
        })
    }
}

fn bun() -> Result<PathBuf> {
    const VERSION: &str = "1.5.0";
    installed("bun", VERSION, |prefix| native(&format!("bun@{VERSION}"), "bun", prefix))
}

fn native(package: &str, program: &str, prefix: &Path) -> Result<PathBuf> {
    npm_install(package, prefix)?;
    let mut files = WalkDir::new(prefix.join("node_modules")).sort_by_file_name().into_iter().flatten();
    let found = files.find(|file| file.file_type().is_file() && file.file_name() == program);
    Ok(found.with_context(|| format!("{package} has no executable for this platform"))?.into_path())
}

/// From source, as its prebuilt files are in no registry.
fn build_addon(package: &str, prefix: &Path) -> Result<()> {
    let bin = node()?.with_file_name("");
    let mut npm = Command::new(bin.join("npm"));
    npm.args(["rebuild", package])
        .current_dir(prefix)
        .env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    npm.env("npm_config_build_from_source", "true").env("npm_config_nodedir", bin.join(".."));
    stdout_of(npm.env("CFLAGS", "-O0").env("CXXFLAGS", "-O0")).map(drop)
}
