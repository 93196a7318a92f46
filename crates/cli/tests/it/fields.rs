//! Labels, properties, statuses, views and the trash, from the command line.

use muster_api::{Issue, Label};
use muster_testkit::{Computer, Service};
use serde_json::{Value, json};

/// A server with the issues `AA-1` to `AA-3`.
async fn tracker() -> (Computer, Service) {
    let computer = Computer::new(env!("CARGO_BIN_EXE_muster"));
    let server = computer.server(&[]).await;
    run(&computer, "workspace update --issue-prefix AA").await;
    for title in ["One", "Two", "Three"] {
        run(&computer, &format!("issue create --title {title}")).await;
    }
    (computer, server)
}

async fn run(computer: &Computer, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    computer.run(&Vec::from_iter(words.iter().map(String::as_str))).await
}

async fn json(computer: &Computer, line: &str) -> Value {
    serde_json::from_str(&run(computer, &format!("{line} --output json")).await).unwrap()
}

async fn listed(computer: &Computer, flags: &str) -> Vec<i64> {
    let page = json(computer, &format!("issue list {flags}")).await;
    page["issues"].as_array().unwrap().iter().map(|issue| issue["number"].as_i64().unwrap()).collect()
}

#[tokio::test]
async fn fields_are_set_by_name_and_then_filter_sort_and_export() {
    let (computer, _server) = &tracker().await;
    for line in [
        "label create --name 'Needs, work' --color '#FF0000'",
        "property create --name Points --type number",
        "property create --name Areas --type multi_select --option 'Web:#00ff00' --option API",
        "property create --name Reviewer --type actor",
        "status create --name 'In QA' --category in_review",
        "issue bulk-update AA-1 AA-2 --label needs --status 'in qa' --property Points=10 --metadata build=7",
        "issue property set AA-2 --name points --value -2.5",
        "issue property set AA-2 --name areas --value 'api, web'",
        "issue metadata set AA-3 --key build --value 7 --type string",
        "issue assign AA-3 --to tester --note 'Over to you'",
        "view create --name Small --shared --property 'Points=..10' --sort property --sort-key Points",
    ] {
        run(computer, line).await;
    }
    let held = json(computer, "issue property set AA-2 --name Reviewer --value tester").await;
    assert_eq!(
        [&held[0]["display"], &held[1]["display"], &held[2]["display"]],
        ["-2.5", "API, Web", "Tester"]
    );
    assert_eq!(json(computer, "issue metadata get AA-1 --key build").await, 7);
    for (flags, found) in [
        ("--label needs --category in_review", &[2, 1][..]),
        ("--label none --assignee me", &[3]),
        ("--metadata build=7 --property Areas=", &[1]),
        (r#"--metadata 'build="7"'"#, &[3]),
        ("--property Areas=Web --property Reviewer=tester", &[2]),
        ("--view small --direction desc", &[1, 2]),
        ("--view small --title tw", &[2]),
    ] {
        assert_eq!(listed(computer, flags).await, found, "{flags}");
    }
    let counts = json(computer, "issue count").await;
    assert_eq!(counts["groups"][1], json!({"key": "in_qa", "name": "In QA", "total": 2}));

    run(computer, "issue export --view small --file small.csv").await;
    let csv = std::fs::read_to_string(computer.home.path().join("small.csv")).unwrap();
    assert!(csv.lines().nth(1).unwrap().ends_with(r#""-2.5","API, Web","Tester""#), "{csv}");
    assert_eq!(run(computer, "issue export --view small").await, csv);

    let left: Vec<Label> = computer.json(&["issue", "label", "remove", "AA-1", "needs"]).await;
    assert!(left.is_empty());
    run(computer, "status delete in_qa").await;
    assert_eq!(listed(computer, "--status in_review").await, [2, 1]);
}

#[tokio::test]
async fn deleting_says_how_to_undo_it() {
    let (computer, _server) = &tracker().await;
    let deleted = computer.try_run(&["issue", "delete", "AA-1", "AA-3"]).await;
    assert_eq!(listed(computer, "").await, [2]);
    assert_eq!(run(computer, "issue trash").await.lines().count(), 1 + 2);
    run(computer, deleted.stderr.split_once("muster ").unwrap().1).await;
    assert_eq!(listed(computer, "").await, [3, 2, 1]);
}

#[tokio::test]
async fn an_editor_overwrites_no_one_and_loses_nothing() {
    let (mut computer, _server) = tracker().await;
    let script = format!(
        "#!/bin/sh\necho Mine >> \"$1\"\n'{}' issue update AA-1 $MEANWHILE\n",
        env!("CARGO_BIN_EXE_muster")
    );
    computer.home.add_program("slow-editor", &script);
    computer.home.set_env("EDITOR", "slow-editor");

    computer.home.set_env("MEANWHILE", "--status in_progress");
    run(&computer, "issue edit AA-1").await;
    computer.home.set_env("MEANWHILE", "--description Theirs");
    let refused = computer.try_run(&["issue", "edit", "AA-1"]).await;
    assert!(refused.code == Some(1) && refused.stderr.contains("the description of AA-1"), "{refused:#?}");
    let draft = refused.stderr.split_once("kept in ").unwrap().1.lines().next().unwrap();
    assert_eq!(std::fs::read_to_string(draft).unwrap(), "Mine\nMine\n");

    let stale =
        computer.try_run(&["issue", "update", "AA-1", "--description", "Old", "--base-revision", "1"]).await;
    let issue: Issue = computer.json(&["issue", "get", "AA-1"]).await;
    assert_eq!((stale.code, issue.description.as_deref()), (Some(1), Some("Theirs")));
}
