//! The agent CLIs on PATH and the scripts in the home.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use muster_api::daemon::RuntimeOffer;
use muster_drivers::{CLIS, Cli, SCRIPT};

use crate::Settings;
use crate::process::Cell;

const VERSION_DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub struct Runtime {
    pub key: String,
    pub cli: &'static Cli,
    pub program: PathBuf,
}

/// The name of each CLI that Muster can drive, and the command that installs it.
pub fn install_hints() -> impl Iterator<Item = (&'static str, &'static str)> {
    CLIS.iter().map(|cli| (cli.name, cli.install_command))
}

pub fn all(settings: &Settings) -> Vec<Runtime> {
    let scripts = std::fs::read_dir(settings.scripts_dir()).into_iter().flatten().flatten();
    let mut scripts: Vec<_> = scripts.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    scripts.sort();
    let clis = CLIS.iter().filter_map(|cli| installed(settings, cli));
    clis.chain(scripts.iter().filter_map(|name| script(settings, name))).collect()
}

/// Looks afresh, so that a CLI that has just moved is still found.
pub fn find(settings: &Settings, key: &str) -> Option<Runtime> {
    match known(key) {
        Some(cli) => installed(settings, cli),
        None => script(settings, key),
    }
}

pub fn has_script(settings: &Settings, name: &str) -> bool {
    script(settings, name).is_some()
}

pub fn known(key: &str) -> Option<&'static Cli> {
    CLIS.iter().find(|cli| cli.provider == key)
}

fn installed(settings: &Settings, cli: &'static Cli) -> Option<Runtime> {
    if settings.scripts_only {
        return None;
    }
    let program = which::which_all_global(cli.command).ok()?.find(|program| program.is_absolute())?;
    Some(Runtime { key: cli.provider.to_owned(), cli, program })
}

fn script(settings: &Settings, name: &str) -> Option<Runtime> {
    if name.starts_with('.') || name.ends_with('~') || name.contains('/') || known(name).is_some() {
        return None;
    }
    let program = settings.scripts_dir().join(name);
    let file = program.metadata().ok()?;
    let is_executable = file.is_file() && file.permissions().mode() & 0o111 != 0;
    is_executable.then(|| Runtime { key: name.to_owned(), cli: &SCRIPT, program })
}

/// What each CLI said its version is. One is asked again only after its file has changed.
#[derive(Default)]
pub struct Versions(HashMap<Build, String>);

type Build = (PathBuf, SystemTime);

impl Versions {
    pub fn offers(&self, settings: &Settings, runtimes: &[Runtime]) -> Vec<RuntimeOffer> {
        let offer = |runtime: &Runtime| RuntimeOffer {
            key: runtime.key.clone(),
            provider: runtime.cli.provider.to_owned(),
            name: match (runtime.is_script(), &settings.runtime_name) {
                (true, _) => format!("Script {}", runtime.key),
                (false, Some(chosen)) => format!("{chosen}: {}", runtime.cli.name),
                (false, None) => runtime.cli.name.to_owned(),
            },
            version: runtime.build().and_then(|build| self.0.get(&build).cloned()).unwrap_or_default(),
            ..RuntimeOffer::default()
        };
        runtimes.iter().map(offer).collect()
    }

    pub async fn learn(&mut self, runtimes: &[Runtime]) {
        for runtime in runtimes.iter().filter(|runtime| !runtime.is_script()) {
            if let Some(build) = runtime.build().filter(|build| !self.0.contains_key(build)) {
                self.0.insert(build, runtime.version().await.unwrap_or_default());
            }
        }
    }
}

impl Runtime {
    pub fn is_script(&self) -> bool {
        self.cli.provider == SCRIPT.provider
    }

    fn build(&self) -> Option<Build> {
        let file = self.program.canonicalize().ok()?;
        let modified = file.metadata().ok()?.modified().ok()?;
        Some((file, modified))
    }

    async fn version(&self) -> Option<String> {
        let output = Cell::outside("/").job(&self.program, ["--version"]).output(&[], VERSION_DEADLINE).await;
        let output =
            output.inspect_err(|error| tracing::warn!("cannot ask {} its version: {error:#}", self.key));
        let said = String::from_utf8(output.ok()?.stdout).ok()?;
        let is_version = |word: &&str| word.len() < 64 && word.starts_with(|c: char| c.is_ascii_digit());
        Some(said.split(|c: char| !c.is_ascii_graphic()).find(is_version)?.to_owned())
    }
}
