//! Submodules, each through a mirror of its own. They are fetched with the user's credentials, so their
//! addresses are read from the base, which no agent has written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures_util::future::BoxFuture;

use super::{Checkout, Git, Mirror, fields, text_of};

const MAX_DEPTH: usize = 8;

type Mirrors<'a> = &'a (dyn Fn(&str) -> Result<Arc<Mirror>> + Sync);

#[derive(Default)]
struct Submodule {
    path: String,
    url: String,
    is_optional: bool,
}

impl Checkout {
    /// Checks out each submodule, and gives what went wrong with those that it could not.
    pub async fn fill_submodules(&self, base: &str, mirrors: Mirrors<'_>) -> Vec<anyhow::Error> {
        self.fill_level(base, mirrors, 1).await
    }

    fn fill_level<'a>(
        &'a self,
        base: &'a str,
        mirrors: Mirrors<'a>,
        depth: usize,
    ) -> BoxFuture<'a, Vec<anyhow::Error>> {
        Box::pin(async move {
            let mut failures = Vec::new();
            if depth > MAX_DEPTH || !self.has_submodules() {
                return failures;
            }
            for (name, submodule) in self.mirror.submodules(base).await {
                match self.fill_one(&name, &submodule, base, mirrors).await {
                    Ok(Some((inner, base))) => {
                        failures.extend(inner.fill_level(&base, mirrors, depth + 1).await)
                    }
                    Ok(None) => {}
                    Err(error) => failures.push(error.context(format!("the submodule {}", submodule.path))),
                }
            }
            failures
        })
    }

    /// Gives the submodule's own checkout and base, unless the branch does without it.
    async fn fill_one(
        &self,
        name: &str,
        submodule: &Submodule,
        base: &str,
        mirrors: Mirrors<'_>,
    ) -> Result<Option<(Self, String)>> {
        let path = &submodule.path;
        let commits = (linked(&self.mirror.git(), base, path).await, linked(&self.git, "HEAD", path).await);
        let ((Some(at_base), Some(wanted)), false) = (commits, submodule.is_optional) else {
            return Ok(None);
        };
        let mirror = mirrors(&self.mirror.address_of(submodule).await?)?;
        mirror.pin(&at_base).await?;
        if wanted != at_base {
            // A commit that the agent made there is in the checkout already.
            let _ = mirror.pin(&wanted).await;
        }

        let mut git = self.git.clone();
        git.cell.policy.iter_mut().for_each(|policy| policy.allow_reading(&mirror.path));
        // As a URL it is copied, so that the agent needs no way into that mirror.
        let source = format!("file://{}", text_of(&mirror.path)?);
        let setting = format!("submodule.{name}.url");
        git.run(&["config", &setting, &source]).await?;
        let update =
            ["-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--checkout", "--", path];
        git.run(&update).await?;

        let mut cell = git.cell;
        cell.directory = self.directory.join(path);
        Ok(Some((Self::new(mirror, cell), at_base)))
    }

    fn has_submodules(&self) -> bool {
        self.directory.join(".gitmodules").exists()
    }

    /// Those with edits to their own files, or that stand at a commit which was made here.
    pub async fn edited_submodules(&self) -> Vec<String> {
        const LOOK: &str = "if git status --porcelain --untracked-files=no --ignore-submodules=all | grep -q . || \
            git log -g -1 --format=%gs | grep -qE '^(commit|cherry-pick|revert|rebase|am)'; \
            then printf '%s\\n' \"$displaypath\"; fi";
        if !self.has_submodules() {
            return Vec::new();
        }
        let paths = self.git.run(&["submodule", "--quiet", "foreach", "--recursive", LOOK]).await;
        paths.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// True if in doubt.
    pub(super) async fn has_work_in_submodules(&self) -> bool {
        const LOOK: &str = "git status --porcelain && git stash list && \
            git log -g -1 --format=%H -E --grep-reflog='^(commit|cherry-pick|revert|merge|rebase|am)'";
        self.has_submodules()
            && !self
                .git
                .run(&["submodule", "--quiet", "foreach", "--recursive", LOOK])
                .await
                .is_ok_and(|work| work.is_empty())
    }
}

impl Mirror {
    /// By name.
    async fn submodules(&self, commit: &str) -> BTreeMap<String, Submodule> {
        let file = format!("--blob={commit}:.gitmodules");
        let listing = self.git().exchange(&["config", "-z", "--no-includes", &file, "--list"], &[]).await;
        let mut submodules = BTreeMap::<String, Submodule>::new();
        for record in fields(&listing.unwrap_or_default()).filter_map(|record| str::from_utf8(record).ok()) {
            let parts = || {
                let (key, value) = record.split_once('\n')?;
                Some((key.strip_prefix("submodule.")?.rsplit_once('.')?, value))
            };
            let Some(((name, key), value)) = parts() else { continue };
            let submodule = submodules.entry(name.to_owned()).or_default();
            match key {
                "path" => value.clone_into(&mut submodule.path),
                "url" => value.clone_into(&mut submodule.url),
                "update" => submodule.is_optional = value == "none",
                _ => {}
            }
        }
        submodules
    }

    /// A repository cannot name a path on this computer, other than a submodule that a person has
    /// checked out in it.
    async fn address_of(&self, submodule: &Submodule) -> Result<String> {
        let mut parent = self.url.clone();
        if self.is_local() {
            let own = PathBuf::from_iter([&self.url, &submodule.path]);
            if own.join(".git").exists()
                && own.canonicalize()?.starts_with(Path::new(&self.url).canonicalize()?)
            {
                return Ok(text_of(&own)?.to_owned());
            }
            let origin = Git::outside(Path::new(&self.url)).run(&["config", "remote.origin.url"]).await;
            parent = origin.unwrap_or(parent);
        }
        let url = resolve(&parent, &submodule.url).context("its relative address leads nowhere")?;
        ensure!(is_remote(&url), "{url} is not the address of another computer");
        Ok(url)
    }
}

/// The commit that `revision` has at `path`, if that is a submodule.
async fn linked(git: &Git, revision: &str, path: &str) -> Option<String> {
    let entry = git.run(&["--literal-pathspecs", "ls-tree", revision, "--", path]).await.ok()?;
    Some(entry.strip_prefix("160000 commit ")?.split_once('\t')?.0.to_owned())
}

fn resolve(parent: &str, url: &str) -> Option<String> {
    if !url.starts_with("./") && !url.starts_with("../") {
        return Some(url.to_owned());
    }
    let host_end = match parent.split_once("://") {
        Some((scheme, rest)) => scheme.len() + 3 + rest.find('/')? + 1,
        None => parent.find([':', '/'])? + 1,
    };
    let (host, path) = parent.split_at(host_end);
    let mut parts: Vec<_> = path.trim_end_matches('/').split('/').collect();
    for part in url.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(format!("{host}{}", parts.join("/")))
}

fn is_remote(url: &str) -> bool {
    match url.split_once(':') {
        Some((scheme, rest)) if rest.starts_with("//") => matches!(scheme, "https" | "http" | "ssh" | "git"),
        Some((host, path)) => !host.contains('/') && !host.starts_with('-') && !path.starts_with(':'),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::seeded;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_relative_address_leaves_the_host(
            host in "https://h/|ssh://git@h:22/|git@h:",
            path in "[a-z]{1,3}(/[a-z]{1,3}){0,2}",
            url in r"\.\.?/((\.\.|\.||é|a@b|a:b)/){0,6}lib",
        ) {
            let resolved = resolve(&format!("{host}{path}"), &url);
            prop_assert!(resolved.is_none_or(|url| url.starts_with(&host)));
        }
    }

    #[test]
    fn a_relative_address_is_read_as_git_reads_it() {
        for (parent, url, resolved) in [
            ("https://h/team/shop.git", "../lib.git", Some("https://h/team/lib.git")),
            ("https://h/team/shop/", "../../other/lib", Some("https://h/other/lib")),
            ("git@h:team/shop.git", "./lib", Some("git@h:team/shop.git/lib")),
            ("git@h:shop.git", "../lib.git", Some("git@h:lib.git")),
            ("https://h/shop", "../../elsewhere/lib", None),
            ("https://h/shop", "ssh://g/lib", Some("ssh://g/lib")),
        ] {
            assert_eq!(resolve(parent, url).as_deref(), resolved, "{parent} {url}");
        }
    }

    #[test]
    fn only_another_computer_is_remote() {
        assert!(["https://h/a", "git@h:a/b", "git://h:1/a"].into_iter().all(is_remote));
        for url in
            ["/srv/secret", "file:///srv/secret", "FILE:///srv", "ext::sh -c id", "/a:b", "-oX:y", "lib"]
        {
            assert!(!is_remote(url), "{url}");
        }
    }
}
