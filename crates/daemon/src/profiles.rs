//! Which runtime profiles this machine's owner has accepted. No server can change that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use muster_api::{Profile, ProfileId};
use serde::{Deserialize, Serialize};

use crate::discovery::is_executable;
use crate::files::{open_to_append, read_json, state_dir, write_json};

#[derive(Default, Serialize, Deserialize)]
pub struct Choices(HashMap<ProfileId, Choice>);

#[derive(Default, Serialize, Deserialize)]
struct Choice {
    accepted: Option<Accepted>,
    /// Takes the place of the command's name.
    path: Option<PathBuf>,
}

/// All of a profile that decides what runs, and with whose login.
#[derive(PartialEq, Serialize, Deserialize)]
struct Accepted {
    protocol_family: String,
    command_name: String,
    fixed_args: Vec<String>,
}

impl From<&Profile> for Accepted {
    fn from(profile: &Profile) -> Self {
        let Profile { protocol_family, command_name, fixed_args, .. } = profile.clone();
        Self { protocol_family, command_name, fixed_args }
    }
}

impl Choices {
    pub fn load(home: &Path) -> Result<Self> {
        Ok(read_json(&file(home))?.unwrap_or_default())
    }

    /// Whether the profile is accepted as it is now.
    pub fn accepts(&self, profile: &Profile) -> bool {
        self.0.get(&profile.id).is_some_and(|choice| choice.accepted == Some(profile.into()))
    }

    /// A path, or a name to look for on PATH.
    pub fn program<'a>(&'a self, profile: &'a Profile) -> &'a Path {
        let chosen = self.0.get(&profile.id).and_then(|choice| choice.path.as_deref());
        chosen.unwrap_or(Path::new(&profile.command_name))
    }

    /// The command as a shell would take it.
    pub fn command_line(&self, profile: &Profile) -> Result<String> {
        let program = self.program(profile).to_string_lossy();
        let words = [&*program].into_iter().chain(profile.fixed_args.iter().map(String::as_str));
        shlex::try_join(words).context("the profile's command cannot be shown")
    }
}

pub fn accept(home: &Path, profile: &Profile) -> Result<()> {
    edit(home, profile.id, |choice| choice.accepted = Some(profile.into()))
}

pub fn withdraw(home: &Path, id: ProfileId) -> Result<()> {
    edit(home, id, |choice| choice.accepted = None)
}

pub fn set_path(home: &Path, id: ProfileId, path: Option<&Path>) -> Result<()> {
    if let Some(path) = path {
        ensure!(path.is_absolute(), "{} is not an absolute path", path.display());
        ensure!(is_executable(path), "{} is not an executable file", path.display());
    }
    edit(home, id, |choice| choice.path = path.map(Path::to_owned))
}

fn edit(home: &Path, id: ProfileId, change: impl FnOnce(&mut Choice)) -> Result<()> {
    let lock = open_to_append(&state_dir(home).join("profiles.lock"))?;
    lock.lock()?;
    let mut choices = Choices::load(home)?;
    change(choices.0.entry(id).or_default());
    write_json(&file(home), &choices)
}

fn file(home: &Path) -> PathBuf {
    state_dir(home).join("runtime-profiles.json")
}
