//! Runs in a large repository, and the long diff that each returns.

use muster_testkit::{Repo, write};
use serde_json::{Value, json};

use super::Wide;
use super::issues::sum;
use super::timing::timed;
use crate::connection::text;

/// A script, and what it does.
pub const EDITOR: &str = "editor";
pub const EDIT: &str = "sed -i 's/^/edited /' edited/*";
pub const LINES_PER_FILE: usize = 50;

/// Few, as each leaves a whole checkout to be deleted.
const RUNS: usize = 3;

impl Wide<'_> {
    pub async fn repository(&self) {
        let (api, files, lines) = (self.api, self.sizes.files, self.sizes.diff_lines);
        let repo = self.make_repository();
        let (agent, project) = (api.agent(EDITOR).await, api.project(repo.location()).await);
        let (mut samples, mut issue) = (Vec::new(), String::new());
        for _ in 0..RUNS {
            issue = api.issue(json!({"title": "Edit", "project_id": project["id"]})).await;
            let (took, run) = timed(async {
                api.assign(&issue, &agent).await;
                api.completed(&issue, 1).await
            })
            .await;
            assert_eq!(run["work"]["changed_file_count"], self.edited_files());
            samples.push(took);
        }
        self.record_samples(&format!("A run in a repository of {files} files"), samples);

        let check = |diff: &Value| {
            assert_eq!(sum(&diff["files"], "additions") + sum(&diff["files"], "deletions"), lines)
        };
        self.get(&format!("Read a diff of {lines} lines"), &format!("/api/issues/{issue}/diff"), check).await;
        self.cli("read the diff", &format!("issue diff {issue}"), check).await;
        self.checks_and_reviews(&project, &issue).await;
        let merged = self.once("Merge it", api.post(&format!("/api/issues/{issue}/merge"), json!({}))).await;
        assert_eq!(repo.git(&["rev-parse", "main"]), text(&merged["commit"]));
        assert!(repo.read_at("main", "edited/0").starts_with("edited "));
    }

    /// Every line of theirs is both removed and added.
    fn edited_files(&self) -> usize {
        self.sizes.diff_lines / (2 * LINES_PER_FILE)
    }

    fn make_repository(&self) -> Repo {
        let repo = Repo::with_files(&[]);
        for number in 0..self.sizes.files {
            let directory =
                if number < self.edited_files() { "edited".into() } else { format!("src/{}", number / 100) };
            let content: String = (0..LINES_PER_FILE).map(|_| self.words.text(5) + "\n").collect();
            write(&repo.path().join(directory).join(number.to_string()), &content);
        }
        repo.git(&["add", "."]);
        // The packing that a commit would leave to the background is done before the clock starts.
        repo.git(&["-c", "gc.autoDetach=false", "commit", "--quiet", "--message", "Fill"]);
        repo
    }
}
