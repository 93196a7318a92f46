//! The directories of its own in which the machine's owner lets runs work. No server can add to them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Sandbox;
use super::paths::resolved;
use crate::files::{open_to_append, read_json, state_dir, write_json};

/// Nothing in these is a project.
const SYSTEM: &str = "\
    /bin /sbin /lib /lib32 /lib64 /boot /dev /etc /proc /run /sys /usr/bin /usr/sbin /usr/lib /usr/libexec \
    /usr/include /usr/share /usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/etc /System /Library /Applications";
/// These hold projects, among much else.
const ROOTS: &str = "\
    / /home /Users /root /usr /usr/local /var /var/lib /var/log /var/tmp /tmp /opt /srv /mnt /media /Volumes /private";
const REMOVABLE_MEDIA: &str = "/run/media";

impl Sandbox {
    pub fn allowed_directories(&self) -> Result<Vec<PathBuf>> {
        Ok(read_json(&self.directories_file())?.unwrap_or_default())
    }

    /// Allows what is below it too. Gives its real path.
    pub fn allow_directory(&self, path: &Path) -> Result<PathBuf> {
        let path = self.fit_for_runs(path)?;
        self.edit_directories(|allowed| {
            allowed.retain(|other| *other != path);
            allowed.push(path.clone());
        })?;
        Ok(path)
    }

    pub fn disallow_directory(&self, path: &Path) -> Result<()> {
        let path = resolved(path);
        let removed =
            self.edit_directories(|allowed| allowed.extract_if(.., |other| *other == path).count())?;
        ensure!(removed > 0, "{} is not among the allowed directories", path.display());
        Ok(())
    }

    /// The real path of a directory that a server names, if runs may have it.
    pub(crate) fn admit_directory(&self, path: &str) -> Result<PathBuf> {
        let real = self.fit_for_runs(Path::new(path))?;
        ensure!(
            self.allowed_directories()?.iter().any(|allowed| real.starts_with(allowed)),
            "the owner of {} has not allowed this directory; `muster daemon allow {}` there does",
            self.settings.device_name,
            shlex::try_quote(path)?
        );
        Ok(real)
    }

    fn fit_for_runs(&self, path: &Path) -> Result<PathBuf> {
        let real = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
        ensure!(real.is_dir(), "{} is not a directory", real.display());
        ensure!(
            !is_system_or_home(&real),
            "{} is a system or home directory; name a project's own",
            real.display()
        );
        ensure!(!self.guard.is_private(&real), "{} holds keys or Muster's own files", real.display());
        self.guard.grantable(&real)
    }

    fn edit_directories<T>(&self, change: impl FnOnce(&mut Vec<PathBuf>) -> T) -> Result<T> {
        let lock = open_to_append(&self.directories_file().with_extension("lock"))?;
        lock.lock()?;
        let mut allowed = self.allowed_directories()?;
        let result = change(&mut allowed);
        write_json(&self.directories_file(), &allowed)?;
        Ok(result)
    }

    fn directories_file(&self) -> PathBuf {
        state_dir(&self.settings.home).join("directories.json")
    }
}

fn is_system_or_home(path: &Path) -> bool {
    let among = |list: &'static str| list.split_whitespace().map(|name| resolved(Path::new(name)));
    let is_a_home = path.parent().is_some_and(|parent| among("/home /Users").any(|homes| homes == parent));
    let is_system =
        among(SYSTEM).any(|system| path.starts_with(system)) && !path.starts_with(REMOVABLE_MEDIA);
    is_a_home || is_system || among(ROOTS).any(|root| root == path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projects_are_told_from_the_system_and_homes() {
        let is_refused = |path: &str| is_system_or_home(&resolved(Path::new(path)));
        for path in ["/", "/etc/ssh", "/usr", "/usr/bin", "/home/ada", "/Users/ada", "/tmp", "/var"] {
            assert!(is_refused(path), "{path}");
        }
        for path in ["/home/ada/shop", "/usr/src/app", "/var/www/shop", "/app", "/run/media/ada/disk/shop"] {
            assert!(!is_refused(path), "{path}");
        }
    }
}
