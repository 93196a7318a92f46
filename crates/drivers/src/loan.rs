//! What a CLI needs from its user's account in order to work in a private home.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::{Cli, Driver, Launch, Pipes, claude, codex};

/// The person whose CLI it is.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub home: &'a Path,
    pub env: &'a BTreeMap<String, String>,
}

/// Relative paths are in the private home.
#[derive(Default)]
pub struct Loan {
    /// Copies of settings, less what a run should not have.
    pub files: Vec<(PathBuf, String)>,
    /// Each leads to a file or directory of the user's, which the run may read.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Other files that the settings name.
    pub readable: Vec<PathBuf>,
    /// Variables that the settings name. One that ends in `*` stands for all that begin so.
    pub variables: Vec<String>,
    /// Names and values from the settings, some of which may be secrets or the provider's address.
    pub settings: Vec<(String, String)>,
    pub login: Option<Login>,
    /// A shell command that prints an API key, and the file where the CLI will look for the key.
    pub key_command: Option<(String, PathBuf)>,
}

/// A login whose refresh token stays with its owner. A refresh token works once, so a run that
/// used it would sign the user out.
#[derive(Clone)]
pub struct Login {
    pub original: PathBuf,
    pub copy: PathBuf,
    /// How close to its end the CLI will refresh the access token.
    pub refresh_window: Duration,
    pub(crate) strip: fn(Value) -> Option<LentLogin>,
}

#[derive(PartialEq, Eq)]
pub struct LentLogin {
    pub content: String,
    pub expires: Option<SystemTime>,
    pub secrets: Vec<String>,
}

impl Login {
    /// `None` if the user is not signed in.
    pub fn lend(&self) -> Option<LentLogin> {
        (self.strip)(serde_json::from_str(&read(&self.original).ok()??).ok()?)
    }
}

impl Cli {
    /// Where the user's own copy of the CLI keeps its settings.
    pub fn config_dir(&self, account: Account<'_>) -> PathBuf {
        let chosen = account.env.get(self.config_variable).filter(|path| !path.is_empty());
        chosen.map_or_else(|| account.home.join(self.config_name), PathBuf::from)
    }

    pub fn loan(&self, account: Account<'_>) -> io::Result<Loan> {
        let config = self.config_dir(account);
        let mut loan = match self.driver {
            Driver::ClaudeStream => claude::account::loan(account, &config)?,
            Driver::CodexAppServer => codex::account::loan(&config)?,
            Driver::Command => return Ok(Loan::default()),
        };
        loan.variables.extend(self.variables.iter().map(|&name| name.to_owned()));
        for shared in self.shared {
            let (place, original) = match shared.strip_prefix("~/") {
                Some(in_home) => (PathBuf::from(in_home), account.home.join(in_home)),
                None => (Path::new(self.config_name).join(shared), config.join(shared)),
            };
            // Entry by entry, so that the CLI can add its own, and a link among them is followed.
            match std::fs::read_dir(&original) {
                Ok(entries) => {
                    let entries = entries
                        .flatten()
                        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
                    loan.links.extend(entries.map(|entry| (place.join(entry.file_name()), entry.path())));
                }
                Err(_) if original.exists() => loan.links.push((place, original)),
                Err(_) => {}
            }
        }
        Ok(loan)
    }
}

impl Driver {
    /// How to start the CLI, on the user's own home, for [`Self::refresh_login`].
    pub fn launch_to_refresh(self) -> Launch {
        match self {
            Self::ClaudeStream => claude::launch_idle(),
            Self::CodexAppServer => codex::launch(),
            Self::Command => Launch::default(),
        }
    }

    /// Makes the CLI refresh its login, with no call to a model, and keeps it alive until `saved`.
    pub async fn refresh_login(self, pipes: Pipes<'_>, saved: impl Future<Output = ()>) {
        match self {
            Self::ClaudeStream => claude::refresh_login(pipes, saved).await,
            Self::CodexAppServer => codex::refresh_login(pipes).await,
            Self::Command => {}
        }
    }
}

/// `None` if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unusable(path, error)),
    }
}

pub(crate) fn unusable(path: &Path, why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot read {}: {why}", path.display()))
}

/// Every string in `value`, with the key that it is under.
pub(crate) fn named_strings(value: &Value) -> Vec<(String, String)> {
    let fields = value.as_object().into_iter().flatten();
    fields
        .flat_map(|(key, field)| match field {
            Value::String(text) => vec![(key.clone(), text.clone())],
            nested => named_strings(nested),
        })
        .collect()
}
