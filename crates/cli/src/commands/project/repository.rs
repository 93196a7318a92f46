//! Where a repository is, from what a person typed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_api::{DirectoryMode, Resource, ResourceRef};

use crate::commands::daemon::directories;
use crate::error::Problem;
use crate::output;
use crate::session::Session;

/// A URL is kept as it is. A path becomes absolute, and tied to this computer.
pub fn locate(location: &str, session: &Session<'_>) -> Result<ResourceRef> {
    if is_url(location) {
        return Ok(ResourceRef { url: location.to_owned(), ..ResourceRef::default() });
    }
    let path = expand_home(location, std::env::home_dir()).canonicalize().with_context(|| {
        Problem::new(format!("cannot find the repository `{location}`"))
            .hint("Give a path on this computer, or a URL such as https://… or git@host:team/repo.git.")
    })?;
    let url = path.to_str().with_context(|| format!("{} is not a UTF-8 path", path.display()))?.to_owned();
    Ok(ResourceRef { url, daemon_id: session.this_computer(), ..ResourceRef::default() })
}

/// Whoever links a directory on its own computer has thereby allowed it. Gives its real path.
pub fn allow(path: &str, session: &Session<'_>) -> Result<String> {
    let path = directories::allow(&expand_home(path, std::env::home_dir()), session.settings)?;
    path.to_str().map(str::to_owned).with_context(|| format!("{} is not a UTF-8 path", path.display()))
}

/// Git's rule: a colon before any slash, as in `https://host` or `host:path`.
fn is_url(location: &str) -> bool {
    location.split_once(':').is_some_and(|(before, _)| !before.contains('/'))
}

/// A shell leaves the `~` of `--repo=~/shop` alone.
fn expand_home(location: &str, home: Option<PathBuf>) -> PathBuf {
    match (Path::new(location).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => location.into(),
    }
}

/// Says what a daemon found when it tried the repository.
pub fn report(resource: &Resource) {
    let ResourceRef { url, default_branch_hint, .. } = &resource.resource_ref;
    if let Some(mode) = resource.resource_ref.directory_mode() {
        return output::note(match mode {
            DirectoryMode::InPlace => format!("Linked {url}. Runs will edit its files, one at a time."),
            DirectoryMode::Worktree => format!("Linked {url}. Runs will start a branch from what is in it."),
        });
    }
    match (&resource.link_error, default_branch_hint) {
        (Some(error), _) => output::warn(format!("{url} is linked, but could not be reached: {error}")),
        (None, Some(branch)) => output::note(format!("Linked {url}. Its default branch is {branch}.")),
        (None, None) => output::note(format!("Linked {url}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_told_from_paths_as_git_does() {
        for url in
            ["https://git.test/a/b.git", "git@git.test:a/b.git", "ssh://git.test:22/a", "file:///srv/a"]
        {
            assert!(is_url(url), "{url}");
        }
        for path in [".", "shop", "../shop", "/srv/a:b", "./a:b", "~/shop"] {
            assert!(!is_url(path), "{path}");
        }
    }

    #[test]
    fn only_a_whole_leading_tilde_is_the_home() {
        let expand = |location| expand_home(location, Some("/home/ada".into()));
        assert_eq!(
            ["~", "~/shop", "~shop", "a/~"].map(expand),
            ["/home/ada", "/home/ada/shop", "~shop", "a/~"].map(PathBuf::from)
        );
    }
}
