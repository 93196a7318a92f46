//! What a person sees, as opposed to a script.

use muster_testkit::Repo;

use super::watch::with_builder;
use super::{assert_fails, assert_has, json, on_screen};

#[tokio::test]
async fn a_script_gets_json_even_in_a_terminal() {
    let (computer, _up) = with_builder("true").await;
    let made = on_screen(&computer, &["issue", "create", "--title", "Round", "--output", "table"]).await;
    assert!(made.starts_with("AA-1 Round\n") && made.matches("/issues/AA-1").count() == 1, "{made}");
    assert!(on_screen(&computer, &["issue", "get", "AA-1"]).await.starts_with('{'));
    assert_eq!(json(&computer, &["issue", "get", "AA-1"]).await["title"], "Round");
}

#[tokio::test]
async fn a_missing_project_and_a_missing_git_host_are_mentioned() {
    let ((computer, _up), repo) = (with_builder("true").await, Repo::with_files(&[("price", "1\n")]));
    let create = async |title, more: &[&str]| {
        let create = ["issue", "create", "--title", title, "--assignee", "Builder"];
        computer.try_run(&[&create, more].concat()).await.stderr.contains("no repository")
    };
    assert!(!create("There is no project to forget", &[]).await);
    computer.run(&["project", "create", "--title", "Shop", "--repo", repo.location()]).await;
    assert!(create("Forgotten", &[]).await);
    assert!(!create("Remembered", &["--project", "Shop"]).await);
    assert_has(&computer.try_run(&["issue", "pull-requests", "AA-3"]).await.stderr, "muster git-host add");
}

#[tokio::test]
async fn a_run_is_found_by_the_id_that_a_table_shows() {
    let (computer, _up) = with_builder("true").await;
    computer.run(&["issue", "create", "--title", "Round", "--assignee", "Builder"]).await;
    let short = computer.team().completed("AA-1", 1).await.id.short();
    assert_has(&computer.run(&["issue", "run-details", &short]).await, "Builder's run completed");
    assert_fails(&computer.try_run(&["issue", "run-details", &short[..7]]).await, 1, "--issue KEY");
}
