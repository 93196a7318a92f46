//! Issues and comments, with no agent at work.

use muster_api::{CreateIssue, Issue, IssueList};
use muster_testkit::{Computer, Service, write};
use serde_json::json;

use super::{assert_fails, assert_has, computer, json};

/// A server whose issues are `AA-1` up to `AA-<count>`.
async fn with_issues(count: usize) -> (Computer, Service) {
    let computer = computer();
    let server = computer.server(&[]).await;
    computer.run(&["workspace", "update", "--issue-prefix", "AA"]).await;
    let client = computer.client();
    for number in 1..=count {
        client
            .create_issue(&CreateIssue { title: format!("Issue {number}"), ..Default::default() })
            .await
            .unwrap();
    }
    (computer, server)
}

#[tokio::test]
async fn a_long_list_is_paged_and_a_cut_one_says_so() {
    let (computer, _server) = with_issues(230).await;
    let page =
        json(&computer, &["issue", "list", "--limit", "205", "--offset", "10", "--output", "json"]).await;
    assert_eq!(page["issues"].as_array().unwrap().len(), 205);
    assert_eq!([&page["total"], &page["limit"], &page["offset"]], [230, 205, 10]);
    assert_eq!(page["has_more"], true);

    let cut = computer.try_run(&["issue", "list"]).await;
    assert_eq!(cut.stdout.lines().count(), 1 + 50);
    assert_has(&cut.stderr, "Showing 50 of 230");
    let whole = computer.try_run(&["issue", "list", "--limit", "500"]).await;
    assert_eq!((whole.stdout.lines().count(), whole.stderr.as_str()), (1 + 230, ""));
}

#[tokio::test]
async fn the_servers_refusals_have_their_exit_codes() {
    let (computer, _server) = with_issues(1).await;
    assert_fails(&computer.try_run(&["issue", "get", "AA-9"]).await, 4, "error:");
    assert_fails(&computer.try_run(&["issue", "status", "AA-1", "finished"]).await, 5, "finished");
    assert_fails(&computer.try_run(&["issue", "create", "--title", "issue 1"]).await, 1, "AA-1");
}

#[tokio::test]
async fn text_comes_from_a_flag_or_a_file() {
    let (computer, _server) = with_issues(1).await;
    let add = async |flags: &[&str]| {
        computer.try_run(&[&["issue", "comment", "add", "aa-1"], flags].concat()).await
    };
    assert_has(&add(&["--content", r"- one\n- two"]).await.stdout, r#""- one\n- two""#);

    write(&computer.home.path().join("note.md"), "\u{feff}one\\n\r\ntwo\r\n");
    assert_has(&add(&["--content-file", "note.md"]).await.stdout, r#""one\\n\ntwo""#);
    write(&computer.home.root().join("outside.md"), "Outside");
    assert_fails(&add(&["--content-file", "../outside.md"]).await, 1, "--allow-external-file");
    assert_has(&add(&["--content-file", "../outside.md", "--allow-external-file"]).await.stdout, "Outside");
    assert_fails(&add(&["--content-stdin"]).await, 1, "is empty");
}

#[tokio::test]
async fn stored_escape_codes_never_reach_the_terminal() {
    let (mut computer, _server) = with_issues(1).await;
    let text = "a\u{1b}]0;title\u{7}\u{9b}2J\rb";
    computer.run(&["issue", "update", "AA-1", "--description", text]).await;
    computer.run(&["issue", "comment", "add", "AA-1", "--content", text]).await;
    // With colour on, nothing strips what the commands let through.
    computer.home.set_env("CLICOLOR_FORCE", "1");
    for command in [&["get"][..], &["timeline"], &["comment", "list"]] {
        for format in ["table", "json"] {
            let shown = computer.run(&[&["issue"], command, &["AA-1", "--output", format]].concat()).await;
            assert_has(&shown, "]0;title");
            assert!(!shown.contains("\u{1b}]") && !shown.contains(['\u{7}', '\u{9b}', '\r']), "{shown:?}");
        }
    }
}

#[tokio::test]
async fn fields_are_set_and_cleared() {
    let (computer, _server) = with_issues(3).await;
    let set =
        ["--parent", "AA-1", "--stage", "2", "--due-date", "2030-01-31", "--assignee", "tester@example.com"];
    let issue = json(&computer, &[&["issue", "update", "AA-2"], &set[..]].concat()).await;
    assert_eq!((&issue["due_date"], &issue["assignee_type"]), (&json!("2030-01-31"), &json!("member")));
    computer.run(&["issue", "update", "AA-3", "--parent", "AA-1"]).await;
    assert_eq!(computer.run(&["issue", "status", "AA-2", "done"]).await, "AA-2 is now done.\n");

    let children = json(&computer, &["issue", "subissues", "AA-1", "--output", "json"]).await;
    let stage = &children["stages"][0];
    assert_eq!([&children["total"], &stage["stage"], &stage["total"], &stage["done"]], [2, 2, 1, 1]);
    assert_eq!(children["unstaged"][0]["identifier"], "AA-3");

    let issue: Issue = computer.json(&["issue", "update", "AA-2", "--due-date", ""]).await;
    assert_eq!((issue.due_date, issue.stage), (None, Some(2)));
    assert_eq!(json(&computer, &["issue", "assign", "AA-2", "--unassign"]).await["assignee_id"], json!(null));
    let history = computer.run(&["issue", "history", "AA-2", "--action", "assignee_changed"]).await;
    assert_eq!(history.lines().count(), 1 + 2, "{history}");
    assert_has(&history, "assigned to Tester");
}

#[tokio::test]
async fn issues_are_reordered_within_their_column() {
    let (computer, _server) = with_issues(3).await;
    let order_after = async |flags: &[&str]| {
        computer.run(&[&["issue", "reorder"], flags].concat()).await;
        let IssueList { issues, .. } = computer.client().issues(&Default::default()).await.unwrap();
        issues.iter().map(|issue| issue.number).collect::<Vec<_>>()
    };
    order_after(&["AA-1", "--top"]).await;
    assert_eq!(order_after(&["AA-3", "--bottom"]).await, [1, 2, 3]);
    assert_eq!(order_after(&["AA-1", "--after", "AA-2"]).await, [2, 1, 3]);
    assert_eq!(order_after(&["AA-3", "--before", "AA-1"]).await, [2, 3, 1]);
    computer.run(&["issue", "status", "AA-2", "done"]).await;
    assert_fails(&computer.try_run(&["issue", "reorder", "AA-1", "--after", "AA-2"]).await, 1, "is in done");
}
