//! Merges that need no working copy, and the patches between them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use muster_api::MergeOrder;

use super::{Checkout, DEADLINE, FETCH, Git, Mirror, fields, text_of};
use crate::process::git_identity;

const USAGE_ERROR: i32 = 129;

/// A commit that no ref holds. Where there are conflicts, its files have markers.
pub struct Combined {
    pub commit: String,
    pub conflicts: Vec<String>,
}

impl Mirror {
    /// The temporary merge of `commits`, which is one of them if that holds all the others.
    pub async fn combine(&self, commits: &[String]) -> Result<Combined> {
        self.merge_as(&self.signing_git(), commits, "Temporary merge").await
    }

    /// The files that keep two commits from merging. One that another computer pushed may need a fetch.
    pub async fn conflicts(&self, ours: &str, theirs: &str) -> Result<Vec<String>> {
        if let Ok((_, conflicts)) = merge_tree(&self.git(), ours, theirs).await {
            return Ok(conflicts);
        }
        self.refresh().await?;
        Ok(merge_tree(&self.git(), ours, theirs).await?.1)
    }

    async fn merge_as(&self, git: &Git, commits: &[String], message: &str) -> Result<Combined> {
        for commit in commits {
            ensure!(self.has(commit).await, "this computer does not have the commit {commit}");
        }
        let (first, rest) = commits.split_first().context("there is nothing to merge")?;
        let mut merged = Combined { commit: first.clone(), conflicts: Vec::new() };
        for next in rest {
            if git.is_ancestor(&merged.commit, next).await {
                merged.commit.clone_from(next);
            } else if !git.is_ancestor(next, &merged.commit).await {
                let (tree, conflicts) = merge_tree(git, &merged.commit, next).await?;
                let args = ["commit-tree", &tree, "-p", &merged.commit, "-p", next, "-m", message];
                merged.commit = git.run(&args).await?;
                merged.conflicts.extend(conflicts);
            }
        }
        merged.conflicts.sort();
        merged.conflicts.dedup();
        Ok(merged)
    }

    fn signing_git(&self) -> Git {
        git_identity("Muster", "muster")
            .iter()
            .fold(self.git(), |git, (name, value)| git.with_env(name, value))
    }

    /// Writes what differs between two temporary merges. With no `from`, that is everything.
    pub async fn write_patch(&self, from: &[String], to: &[String], file: &Path) -> Result<()> {
        let old = async {
            if from.is_empty() {
                self.git().run(&["mktree"]).await
            } else {
                Ok(self.combine(from).await?.commit)
            }
        };
        let (old, new) = tokio::try_join!(old, self.combine(to))?;
        let flags = ["-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
        let output = format!("--output={}", text_of(file)?);
        let settings = ["-c", "diff.suppressBlankEmpty=false", "-c", "core.quotePath=false", "diff-tree"];
        self.git().run(&[&settings[..], &flags, &[&output, &old, &new.commit]].concat()).await.map(drop)
    }

    /// `None` if the commit has no such file.
    pub async fn read(&self, commit: &str, path: &str) -> Option<String> {
        self.git().run(&["cat-file", "blob", &format!("{commit}:{path}")]).await.ok()
    }

    /// Where a local repository has `branch` now, which its owner may have added to.
    pub async fn local_tip(&self, branch: &str) -> Result<Option<String>> {
        ensure!(self.is_local(), "{} is not a repository on this computer", self.url);
        Ok(Git::outside(Path::new(&self.url)).commit(&format!("refs/heads/{branch}")).await)
    }

    /// Moves a local repository's base branch forward to hold `order`'s commits. Gives its name and commit.
    pub async fn merge_into_base(&self, order: &MergeOrder) -> Result<(String, String)> {
        ensure!(self.is_local(), "{} is not a repository on this computer", self.url);
        let upstream = self.refresh().await?;
        let base =
            order.base.as_deref().unwrap_or(&upstream.default_branch).trim_start_matches("refs/heads/");
        let old = upstream.branch(base);
        ensure!(
            old.is_some() || order.base.is_none(),
            "the work started from `{base}`, which is not a branch"
        );
        for start in order.starts.iter().filter(|start| !start.is_empty()) {
            ensure!(
                self.git().is_ancestor(start, old.unwrap_or_default()).await,
                "the work started from commits or uncommitted files that {base} lacks; `git cherry-pick \
                 {start:.10}..BRANCH` takes only the agent's own"
            );
        }
        for (branch, commit) in &order.heads {
            if let Some(theirs) = upstream.branch(branch) {
                ensure!(
                    self.git().is_ancestor(theirs, commit).await,
                    "someone has added commits to {branch}; `muster issue update-branch` takes them in"
                );
            }
        }
        let commits: Vec<_> =
            old.into_iter().chain(order.heads.iter().map(|(_, it)| &**it)).map(From::from).collect();
        let repository = Git::outside(Path::new(&self.url));
        let merged = self.merge_as(&self.git_of_owner(&repository).await, &commits, &order.message).await?;
        ensure!(
            merged.conflicts.is_empty(),
            "the work conflicts with {base} in {}; `muster issue update-branch` has the agent resolve that",
            merged.conflicts.join(", ")
        );
        let source = [text_of(&self.path)?, &merged.commit];
        repository
            .run(&[&["-c", "protocol.version=2"], &FETCH[..], &["--no-prune"], &source].concat())
            .await?;
        advance(&repository, base, old.unwrap_or_default(), &merged.commit).await?;
        Ok((base.to_owned(), merged.commit))
    }

    /// Signs as the repository's owner does, if git knows who that is.
    async fn git_of_owner(&self, repository: &Git) -> Git {
        let mut git = self.signing_git();
        for (key, suffix) in [("user.name", "NAME"), ("user.email", "EMAIL")] {
            if let Ok(value) = repository.run(&["config", key]).await {
                git = git.with_env(&format!("GIT_AUTHOR_{suffix}"), &value);
                git = git.with_env(&format!("GIT_COMMITTER_{suffix}"), &value);
            }
        }
        git
    }
}

impl Checkout {
    pub fn is_merging(&self) -> bool {
        self.directory.join(".git/MERGE_HEAD").symlink_metadata().is_ok()
    }

    pub async fn unmerged(&self) -> Result<Vec<String>> {
        self.names(&["diff", "-z", "--name-only", "--diff-filter=U"]).await
    }

    /// Those of `files` that hold the markers of a conflict, committed or not.
    pub async fn marked(&self, files: &[String]) -> Vec<String> {
        if files.is_empty() {
            return Vec::new();
        }
        // Git fails if it finds none.
        let mut found =
            self.names(&["grep", "-z", "-l", "-I", "-E", "^(<{7}|>{7}) "]).await.unwrap_or_default();
        found.retain(|file| files.contains(file));
        found.dedup();
        found
    }

    async fn names(&self, args: &[&str]) -> Result<Vec<String>> {
        let listing = self.git.exchange(args, &[]).await?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }
}

/// The merged tree, and the files that conflict.
async fn merge_tree(git: &Git, ours: &str, theirs: &str) -> Result<(String, Vec<String>)> {
    let flags = ["--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    let job = git.job(&[&["merge-tree"], &flags[..], &["--end-of-options", ours, theirs]].concat())?;
    let output = job.output(&[], DEADLINE).await?;
    let mut names = fields(&output.stdout).map(|name| String::from_utf8_lossy(name).into_owned());
    match (output.status.code(), names.next()) {
        (Some(0), Some(tree)) => Ok((tree, Vec::new())),
        (Some(1), Some(tree)) => {
            // Renamed directories can conflict in no one file.
            let files = Some(Vec::from_iter(names)).filter(|files| !files.is_empty());
            Ok((tree, files.unwrap_or_else(|| vec!["a renamed directory".to_owned()])))
        }
        (Some(USAGE_ERROR), _) => bail!("merging branches needs git 2.38 or later on this computer"),
        _ => bail!("`git merge-tree` failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
    }
}

/// Where the branch is checked out, git moves the files with it, and refuses to lose an edit or a new file.
async fn advance(repository: &Git, branch: &str, old: &str, new: &str) -> Result<()> {
    let name = format!("refs/heads/{branch}");
    let listing = repository.exchange(&["worktree", "list", "--porcelain", "-z"], &[]).await?;
    let listing = String::from_utf8_lossy(&listing);
    let (mut place, mut holder) = ("", None);
    for field in listing.split('\0') {
        place = field.strip_prefix("worktree ").unwrap_or(place);
        if field.strip_prefix("branch ") == Some(&name) {
            holder = Some(place);
        } else if field == "detached" && is_rebasing(place).await {
            bail!("a rebase is under way in {place}; finish it, then merge again");
        }
    }
    let Some(place) = holder else {
        return repository.run(&["update-ref", "-m", "muster: merge", &name, new, old]).await.map(drop);
    };
    let flags =
        ["--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures"];
    let merged =
        Git::outside(Path::new(place)).run(&[&["merge", "--quiet"], &flags[..], &[new]].concat()).await;
    merged
        .map(drop)
        .map_err(|error| anyhow!("nothing was changed in {place}, where {branch} is checked out: {error:#}"))
}

/// A branch that is being rebased is checked out nowhere, yet must not move.
async fn is_rebasing(place: &str) -> bool {
    let Ok(git_dir) = Git::outside(Path::new(place)).run(&["rev-parse", "--absolute-git-dir"]).await else {
        return false;
    };
    ["rebase-merge", "rebase-apply"].iter().any(|state| Path::new(&git_dir).join(state).exists())
}
