//! Workspaces, projects, runtimes and agents.

use muster_testkit::{Output, Repo};
use serde_json::json;

use super::{assert_fails, assert_has, computer, json};

#[tokio::test]
async fn workspaces_are_made_switched_and_changed() {
    let computer = computer();
    let _server = computer.server(&[]).await;
    let first = json(&computer, &["workspace", "get"]).await;
    let acme = json(&computer, &["workspace", "create", "--name", "Acme", "--issue-prefix", "ACME"]).await;
    computer.run(&["workspace", "switch", "acme"]).await;
    assert_eq!(json(&computer, &["issue", "create", "--title", "One"]).await["identifier"], "ACME-1");
    let in_first = ["issue", "get", "ACME-1", "--workspace-id", first["slug"].as_str().unwrap()];
    assert_fails(&computer.try_run(&in_first).await, 4, "error:");

    assert_eq!(json(&computer, &["workspace", "update", "--context", r"a\nb"]).await["context"], "a\nb");
    let listed = json(&computer, &["workspace", "list", "--output", "json"]).await;
    assert!(listed.as_array().unwrap().contains(&json!({"id": acme["id"], "name": "Acme", "slug": "acme"})));
    computer.run(&["user", "profile", "update", "--name", "Renamed"]).await;
    assert_has(&computer.run(&["workspace", "member", "list"]).await, "Renamed");
    assert_fails(&computer.try_run(&["workspace", "update"]).await, 1, "nothing to change");
}

#[tokio::test]
async fn a_project_links_a_relative_path_and_is_found_by_title_or_short_id() {
    let (computer, repo) = (computer(), Repo::with_files(&[("a.txt", "a")]));
    let _up = computer.up(&[]).await;
    let mut create = computer.command(&["project", "create", "--title", "Web shop", "--repo", "."]);
    create.current_dir(repo.path());
    assert_has(&Output::of(create).await.stderr, "Its default branch is main.");
    let missing = computer.try_run(&["project", "create", "--title", "Lost", "--repo", "~/nowhere"]).await;
    assert_fails(&missing, 1, "cannot find the repository `~/nowhere`");

    let project = json(&computer, &["project", "update", "shop", "--lead", "tester", "--icon", "x"]).await;
    assert_eq!(project["resources"][0]["resource_ref"]["url"], repo.location());
    assert_eq!(project["lead_type"], "member");
    let short = &project["id"].as_str().unwrap()[..4];
    let cleared = json(&computer, &["project", "update", short, "--lead", ""]).await;
    assert_eq!((&cleared["lead_id"], &cleared["icon"]), (&json!(null), &json!("x")));

    let relabel = ["project", "resource", "update", short, repo.location(), "--label", "Code"];
    assert_eq!(json(&computer, &relabel).await["label"], "Code");
    computer.run(&["project", "resource", "remove", short, repo.location()]).await;
    assert_eq!(json(&computer, &["project", "resource", "list", short, "--output", "json"]).await, json!([]));

    assert_fails(&computer.try_run(&["project", "delete", "shop"]).await, 1, "only part of the name");
    assert_eq!(computer.run(&["project", "delete", "web shop"]).await, "");
    assert_eq!(json(&computer, &["project", "list", "--output", "json"]).await, json!([]));
}

#[tokio::test]
async fn agents_and_runtimes_are_found_by_name() {
    let computer = computer();
    computer.add_script("noop", "true");
    let _up = computer.up(&[]).await;
    for name in ["Builder One", "Builder Two"] {
        computer.run(&["agent", "create", "--name", name, "--runtime", "noop"]).await;
    }
    let tie = computer.try_run(&["agent", "get", "builder"]).await;
    assert_fails(&tie, 1, "Builder One");
    assert_has(&tie.stderr, "Builder Two");
    computer.run(&["agent", "archive", "two"]).await;
    let agent = json(&computer, &["agent", "update", "builder", "--instructions", r"Keep \n"]).await;
    assert_eq!((&agent["name"], &agent["instructions"]), (&json!("Builder One"), &json!(r"Keep \n")));
    assert_eq!(json(&computer, &["agent", "restore", "two"]).await["archived_at"], json!(null));

    let set = ["agent", "env", "set", "builder one", "--custom-env"];
    let invalid = computer.try_run(&[&set[..], &[r#""hunter2""#]].concat()).await;
    assert_fails(&invalid, 1, "has the wrong shape");
    assert!(!invalid.stderr.contains("hunter2"));
    computer.run(&[&set[..], &[r#"{"KEY": "hunter2"}"#]].concat()).await;
    assert_eq!(
        json(&computer, &["agent", "env", "get", "one"]).await["custom_env"],
        json!({"KEY": "hunter2"})
    );

    computer.run(&["runtime", "rename", "noop", "Idler"]).await;
    assert_has(&computer.run(&["runtime", "share", "idler"]).await, "public");
    assert_has(&computer.run(&["agent", "list"]).await, "Idler");
    assert_has(&computer.run(&["machine", "add"]).await, "--join muj_");
}
