use serde_json::{Value, json};

use super::{Cli, STAMPED, has, id, is, text};

with_each_cli!(editing, listing, sub_issues, metadata, subscribers, runs, exit_codes);

const ISSUE: &str = "number identifier title description status status_category priority assignee_type assignee_id \
    creator_type creator_id parent_issue_id project_id position stage start_date due_date revision last_activity_at \
    metadata properties";
pub const RUN: &str = "id created_at workspace_id agent_id runtime_id issue_id status kind priority attempt \
    max_attempts dispatched_at started_at completed_at result error";

fn titles(issues: &Value) -> Vec<&str> {
    issues.as_array().unwrap().iter().map(|issue| text(&issue["title"])).collect()
}

async fn editing(cli: Cli) {
    let me = cli.json("user profile get").await;
    let issue = cli
        .printed(&format!(
            r"issue create --title 'Fix totals' --description 'One\nTwo' --status backlog --priority high --assignee-id {} --start-date 2030-01-01 --due-date 2030-01-31",
            me["id"]
        ))
        .await;
    has(&issue, &[STAMPED, ISSUE]);
    is(
        &issue,
        json!({
            "number": 1, "title": "Fix totals", "description": "One\nTwo", "status": "backlog",
            "status_category": "backlog", "priority": "high", "assignee_type": "member", "assignee_id": me["id"],
            "creator_type": "member", "creator_id": me["id"], "start_date": "2030-01-01", "due_date": "2030-01-31",
        }),
    );
    let key = text(&issue["identifier"]).to_lowercase();
    is(&cli.printed(&format!("issue get {key}")).await, json!({"id": issue["id"]}));
    cli.fails("issue create --title 'FIX TOTALS'", 1).await;
    is(&cli.printed("issue create --title 'FIX TOTALS' --allow-duplicate").await, json!({"number": 2}));

    cli.file("text.md", "As \\n typed\n");
    is(
        &cli.printed(&format!(
            "issue update {key} --title Totals --description-file text.md --due-date '' --position 7.5"
        ))
        .await,
        json!({"title": "Totals", "description": r"As \n typed", "due_date": null, "position": 7.5, "priority": "high"}),
    );
    is(&cli.json(&format!("issue status {key} in_review")).await, json!({"status": "in_review"}));
    is(
        &cli.printed(&format!("issue assign {key} --unassign")).await,
        json!({"assignee_type": null, "assignee_id": null}),
    );
    let agent = cli.agent("Builder", "quick").await;
    is(
        &cli.printed(&format!("issue assign {key} --to @build --no-start")).await,
        json!({"assignee_type": "agent", "assignee_id": agent}),
    );
    is(&cli.json(&format!("issue runs {key}")).await, json!([]));
    is(&cli.json(&format!("issue pull-requests {key}")).await, json!({"pull_requests": []}));
    cli.run(&format!("issue prs {key}")).await;

    cli.run(&format!("issue assign {key} --unassign")).await;
    cli.run(&format!("issue comment add {key} --content Noted")).await;
    let timeline = cli.json(&format!("issue timeline {key}")).await;
    has(&timeline[0], &["id created_at details"]);
    is(
        &timeline[0],
        json!({"type": "activity", "action": "created", "actor_type": "member", "actor_id": me["id"]}),
    );
    is(
        &cli.json(&format!("issue history {key} --action status_changed")).await,
        json!([{"details": {"from": "backlog", "to": "in_review"}}]),
    );
    is(
        &cli.json(&format!("issue timeline {key} --tail 1")).await,
        json!([{"type": "comment", "content": "Noted", "comment_type": "comment"}]),
    );
    is(
        &cli.json(&format!("issue timeline {key} --activity-only --tail 2")).await,
        json!([{"action": "assignee_changed", "details": {"to_type": "agent", "to_id": agent}}, {"action": "assignee_changed"}]),
    );
    is(&cli.json(&format!("issue timeline {key} --since 2999-01-01T00:00:00Z")).await, json!([]));
}

async fn listing(cli: Cli) {
    let project = cli.make("project create --title Shop").await;
    let me = cli.json("user profile get").await;
    let a = cli
        .make(&format!("issue create --title Apple --priority low --project {project} --due-date 2030-03-01"))
        .await;
    let b = cli
        .make(&format!(
            "issue create --title Banana --priority urgent --assignee {} --due-date 2030-02-01",
            me["email"]
        ))
        .await;
    let c = cli.make("issue create --title Cherry --description 'Goes with apple pie'").await;
    cli.make("issue create --title 'Damson apple' --status done").await;
    cli.run(&format!("issue comment add {b} --content 'Not an apple'")).await;

    for (flags, expected) in [
        ("--sort title --direction desc --limit 2".to_owned(), &["Damson apple", "Cherry"][..]),
        ("--sort created_at --offset 3".into(), &["Damson apple"]),
        ("--sort priority --limit 2".into(), &["Banana", "Apple"]),
        ("--sort due_date --limit 2".into(), &["Banana", "Apple"]),
        ("--status done,blocked".into(), &["Damson apple"]),
        ("--priority low".into(), &["Apple"]),
        (format!("--project {project}"), &["Apple"]),
        (format!("--assignee-id {}", me["id"]), &["Banana"]),
    ] {
        assert_eq!(titles(&cli.json(&format!("issue list {flags}")).await["issues"]), expected, "{flags}");
    }
    is(
        &cli.json("issue list --limit 3").await,
        json!({"total": 4, "limit": 3, "offset": 0, "has_more": true}),
    );
    assert!(cli.run("issue list --full-id").await.contains(&a));

    // Multica's CLI orders an issue that has a project only among that project's.
    cli.run(&format!("issue update {a} --project ''")).await;
    for step in [
        format!("{a} --top"),
        format!("{c} --bottom"),
        format!("{c} --before {b}"),
        format!("{a} --after {c}"),
    ] {
        has(&cli.printed(&format!("issue reorder {step}")).await, &[ISSUE]);
    }
    assert_eq!(titles(&cli.json("issue list --status todo").await["issues"]), ["Cherry", "Apple", "Banana"]);

    let found = json!([
        {"title": "Apple", "match_source": "title"},
        {"match_source": "description", "matched_snippet": "Goes with apple pie"},
        {"match_source": "comment", "matched_snippet": "Not an apple"},
    ]);
    is(&cli.json("issue search apple").await, json!({"issues": found, "total": 3}));
    is(
        &cli.json("issue search apple --include-closed --limit 1").await,
        json!({"issues": [{"status": "done"}], "total": 4}),
    );
}

async fn sub_issues(cli: Cli) {
    let project = cli.make("project create --title Shop").await;
    let parent = cli.make(&format!("issue create --title Export --project {project}")).await;
    for flags in ["--title Design --stage 1 --status done", "--title Build --stage 2", "--title Announce"] {
        let child = cli.printed(&format!("issue create --parent {parent} {flags}")).await;
        is(&child, json!({"parent_issue_id": parent, "project_id": project}));
    }
    let stages = json!([
        {"stage": 1, "total": 1, "done": 1, "issues": [{"title": "Design"}]},
        {"stage": 2, "total": 1, "done": 0, "issues": [{"title": "Build"}]},
    ]);
    for name in ["children", "subissues"] {
        let children = cli.json(&format!("issue {name} {parent}")).await;
        is(&children, json!({"total": 3, "stages": stages, "unstaged": [{"title": "Announce"}]}));
    }
}

async fn metadata(cli: Cli) {
    let issue = cli.make("issue create --title Deploy").await;
    cli.make("issue create --title Other").await;
    for flags in
        ["--key tries --value 3", "--key green --value true", "--key build.id --value 42 --type string"]
    {
        cli.run(&format!("issue metadata set {issue} {flags}")).await;
    }
    let all = json!({"tries": 3, "green": true, "build.id": "42"});
    assert_eq!(cli.json(&format!("issue metadata list {issue}")).await, all);
    assert_eq!(cli.json(&format!("issue metadata get {issue} --key tries")).await, json!(3));
    is(
        &cli.json("issue list --metadata tries=3 --metadata green=true").await,
        json!({"issues": [{"metadata": all}]}),
    );
    is(&cli.json("issue list --metadata tries=4").await, json!({"total": 0}));
    assert_eq!(
        cli.json(&format!("issue metadata delete {issue} --key green")).await,
        json!({"tries": 3, "build.id": "42"})
    );
}

async fn subscribers(cli: Cli) {
    let (me, issue) = (cli.json("user profile get").await, cli.make("issue create --title Deploy").await);
    let list = format!("issue subscriber list {issue}");
    let subscribers = cli.json(&list).await;
    has(&subscribers[0], &["created_at"]);
    is(
        &subscribers,
        json!([{"issue_id": issue, "user_type": "member", "user_id": me["id"], "reason": "creator"}]),
    );
    is(&cli.printed(&format!("issue subscriber remove {issue}")).await, json!({"subscribed": false}));
    is(&cli.json(&list).await, json!([]));
    is(
        &cli.printed(&format!("issue subscriber add {issue} --user {}", me["email"])).await,
        json!({"subscribed": true}),
    );
    is(&cli.json(&list).await, json!([{"reason": "manual"}]));
}

async fn runs(cli: Cli) {
    let (team, agent) = (cli.computer.team(), cli.agent("Quick", "quick").await);
    let issue = cli.make("issue create --title Fix --priority urgent --assignee quick").await;
    let run = team.completed(&issue, 1).await.id.to_string();
    let runs = cli.json(&format!("issue runs {issue}")).await;
    has(&runs[0], &[RUN]);
    has(&runs[0]["result"], &["output session_id work_dir pr_url"]);
    is(
        &runs,
        json!([{"id": run, "agent_id": agent, "status": "completed", "kind": "direct", "priority": 4, "attempt": 1}]),
    );

    let messages = cli.printed(&format!("issue run-messages {} --issue {issue}", &run[..8])).await;
    has(&messages[0], &["type created_at"]);
    is(&messages[0], json!({"task_id": run, "issue_id": issue, "seq": 1}));
    assert!(messages.to_string().contains("Done."));
    let count = messages.as_array().unwrap().len();
    is(&cli.printed(&format!("issue run-messages {run} --since {count}")).await, json!([]));

    let usage = cli.json(&format!("issue usage {issue}")).await;
    for counts in ["total", "uncosted"] {
        has(
            &usage,
            &[&format!(
                "{counts}_input_tokens {counts}_output_tokens {counts}_cache_read_tokens {counts}_cache_write_tokens"
            )],
        );
    }
    has(&usage, &["cost_usd_ticks task_count"]);

    cli.agent("Slow", "slow").await;
    cli.run(&format!("issue assign {issue} --to slow --no-start")).await;
    let again = cli.printed(&format!("issue rerun {issue}")).await;
    has(&again, &[RUN]);
    for _also_once_ended in 0..2 {
        let cancelled = cli.printed(&format!("issue cancel-task {}", id(&again))).await;
        is(&cancelled, json!({"id": again["id"], "status": "cancelled"}));
    }
}

async fn exit_codes(cli: Cli) {
    cli.fails("issue list --server-url http://127.0.0.1:1", 2).await;
    cli.fails("issue get NONE-1", 4).await;
    cli.fails("issue create --title Late --due-date tomorrow", 5).await;
    cli.fails("issue list --no-such-flag", 1).await;
    let client = cli.computer.client();
    for token in client.tokens().await.unwrap() {
        client.revoke_token(token.id).await.unwrap();
    }
    cli.fails("issue list", 3).await;
}
