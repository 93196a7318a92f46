//! Which paths a rule may name. A rule binds to a link's target, so each is judged once resolved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use muster_drivers::{Account, CLIS};

use super::Grant;
use crate::Settings;
use crate::process::inherited_env;

const SYSTEM: &str = "\
    /usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /opt /proc /sys /snap /nix/store \
    /home/linuxbrew/.linuxbrew /System /Library /Applications /private/var/db /private/var/select";
/// In the home. A run's output never leads to a suggestion to grant one of these.
const KEYS: &str = "\
    .ssh .gnupg .aws .azure .kube .docker .config/gcloud .config/gh .netrc .git-credentials \
    .config/git/credentials .password-store .local/share/keyrings .mozilla .config/google-chrome \
    .config/chromium .config/BraveSoftware .claude.json .multica .muster Library/Keychains Library/Cookies";
/// In the home: a package manager's settings, which can hold a registry's token.
const REGISTRY_SETTINGS: &str = ".npmrc .pypirc .cargo/credentials.toml .cargo/credentials .m2/settings.xml \
                                 .gradle/gradle.properties .gem/credentials";

#[derive(Clone)]
pub struct Guard {
    pub home: PathBuf,
    /// Muster's home and the directories of runs.
    ours: Vec<PathBuf>,
    keys: Vec<PathBuf>,
    registry_settings: Vec<PathBuf>,
}

impl Guard {
    pub fn new(settings: &Settings) -> Result<Self> {
        let home = resolved(&std::env::home_dir().context("this user has no home directory")?);
        let in_home =
            |names: &str| names.split_whitespace().map(|name| resolved(&home.join(name))).collect::<Vec<_>>();
        let account = Account { home: &home, env: &inherited_env() };
        let mut keys = in_home(KEYS);
        for cli in CLIS {
            keys.extend(cli.private.iter().map(|name| resolved(&cli.locate(account, name).1)));
        }
        Ok(Self {
            ours: vec![resolved(&settings.home), resolved(&settings.workspaces_root)],
            registry_settings: in_home(REGISTRY_SETTINGS),
            keys,
            home,
        })
    }

    /// The system's directories. One that holds the home, as /opt may, is replaced by its other entries.
    pub fn system(&self) -> Vec<PathBuf> {
        let mut pending: Vec<_> =
            SYSTEM.split_whitespace().filter_map(|path| Path::new(path).canonicalize().ok()).collect();
        let mut allowed = Vec::new();
        while let Some(path) = pending.pop() {
            match self.held_by(&path) {
                None => allowed.push(path),
                Some(closed) if closed == path => {}
                Some(_) => {
                    let entries =
                        std::fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path());
                    pending.extend(entries.filter(|entry| !entry.is_symlink()));
                }
            }
        }
        allowed
    }

    /// For a rule that nobody asked for by name: `None` if it is missing or touches anything private.
    pub fn harmless(&self, path: &Path) -> Option<PathBuf> {
        let path = path.canonicalize().ok()?;
        let is_shared_tmp = resolved(&std::env::temp_dir()).starts_with(&path);
        (self.held_by(&path).is_none() && !is_shared_tmp && !self.is_private(&path)).then_some(path)
    }

    /// For a rule that the owner asked for, which may name a secret but not sweep one up.
    pub fn grantable(&self, path: &Path) -> Result<PathBuf> {
        let path = resolved(path);
        if let Some(ours) = self.ours.iter().find(|ours| path.starts_with(ours)) {
            bail!(
                "{} belongs to Muster, whose tokens, settings and other runs must stay closed",
                ours.display()
            );
        }
        ensure!(!self.home.starts_with(&path), "{} would open the whole home directory", path.display());
        let mut closed = self.ours.iter().chain(&self.keys).chain(&self.registry_settings);
        if let Some(secret) = closed.find(|secret| secret.starts_with(&path) && **secret != path) {
            bail!("{} would open {} too; name something narrower", path.display(), secret.display());
        }
        Ok(path)
    }

    pub fn check_grant(&self, grant: &Grant) -> Result<()> {
        match grant {
            Grant::Read(path) | Grant::Write(path) | Grant::Socket(path) => {
                self.grantable(path)?;
                ensure!(path.exists(), "{} does not exist", path.display());
                Ok(())
            }
            Grant::Tmp => self.grantable(Path::new("/tmp")).map(drop),
            _ => Ok(()),
        }
    }

    /// In a place for keys, or in Muster's own directories.
    pub fn is_private(&self, path: &Path) -> bool {
        self.ours.iter().chain(&self.keys).any(|private| path.starts_with(private))
    }

    /// The first thing at or below `path` that must stay closed.
    fn held_by(&self, path: &Path) -> Option<&Path> {
        let mut closed =
            [&self.home].into_iter().chain(&self.ours).chain(&self.keys).chain(&self.registry_settings);
        closed.find(|closed| closed.starts_with(path)).map(PathBuf::as_path)
    }
}

/// With links followed, as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    existing.map_or_else(
        || path.to_owned(),
        |(start, rest)| start.components().chain(rest.components()).collect(),
    )
}

/// Without the paths that another one already covers.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_inside_a_system_directory_is_cut_out_of_it() {
        let guard = Guard {
            home: "/usr/share".into(),
            ours: vec!["/usr/lib/muster".into()],
            keys: Vec::new(),
            registry_settings: Vec::new(),
        };
        let system = guard.system();
        let covers = |path: &str| system.iter().any(|rule| Path::new(path).starts_with(rule));
        assert!(covers("/usr/bin/env"));
        assert!(!covers("/usr/share/doc") && !covers("/usr/lib/muster/key"));
    }
}
