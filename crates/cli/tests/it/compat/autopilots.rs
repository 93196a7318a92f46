use muster_api::{ChatMessageQuery, CreateChat, SendChatMessage};
use muster_testkit::eventually;
use serde_json::{Value, json};

use super::{Cli, STAMPED, has, id, is, text};

with_each_cli!(autopilots, triggers, inside_runs);

const AUTOPILOT: &str = "title description project_id assignee_type assignee_id status pause_reason execution_mode \
                         issue_title_template created_by_type created_by_id last_run_at subscribers";
const TRIGGER: &str = "id created_at autopilot_id kind enabled label cron_expression timezone next_run_at \
                       last_fired_at webhook_token webhook_path webhook_url provider has_signing_secret updated_at";
const FIRING: &str = "id created_at autopilot_id trigger_id source status issue_id task_id triggered_at \
                      completed_at failure_reason trigger_payload result";

async fn last_firing(cli: &Cli, autopilot: &str) -> Value {
    eventually("the firing to end", async || {
        let firing = cli.json(&format!("autopilot runs {autopilot}")).await["runs"][0].take();
        firing["completed_at"].is_string().then_some(firing)
    })
    .await
}

async fn autopilots(cli: Cli) {
    let agent = cli.agent("Builder", "quick").await;
    let project = cli.make("project create --title Shop").await;
    let me = cli.json("user profile get").await;
    let made = cli
        .printed(&format!(
            "autopilot create --title Report --description 'Keep \\n as typed' --agent build --mode create_issue \
             --priority high --project {project} --issue-title-template 'Orders of {{{{date}}}}' --subscriber {}",
            text(&me["email"])
        ))
        .await;
    has(&made, &[STAMPED, AUTOPILOT]);
    let subscribers = json!([{"user_type": "member", "user_id": me["id"]}]);
    let expected = json!({
        "description": "Keep \\n as typed", "assignee_type": "agent", "assignee_id": agent, "project_id": project,
        "status": "active", "subscribers": subscribers,
    });
    is(&made, expected.clone());
    is(&cli.json("autopilot list").await, json!({"autopilots": [expected], "total": 1}));
    let short = id(&made)[..8].to_owned();
    is(
        &cli.printed(&format!("autopilot get {short}")).await,
        json!({"autopilot": expected, "triggers": [], "collaborators": []}),
    );
    assert!(cli.run("autopilot list --full-id").await.contains(&id(&made)));

    let firing = cli.printed(&format!("autopilot trigger {short}")).await;
    has(&firing, &[FIRING]);
    is(&firing, json!({"source": "manual", "status": "issue_created", "trigger_id": null}));
    is(
        &cli.printed(&format!("issue get {}", text(&firing["issue_id"]))).await,
        json!({"priority": "high", "project_id": project}),
    );
    is(&last_firing(&cli, &short).await, json!({"status": "completed", "result": {"output": "Done."}}));
    cli.run(&format!("autopilot trigger {short}")).await;
    let older = cli.json(&format!("autopilot runs {short} --limit 1 --offset 1")).await;
    is(&older, json!({"runs": [{"id": firing["id"]}], "total": 2}));
    assert!(cli.run(&format!("autopilot runs {short}")).await.contains("completed"));

    let changes =
        "--title Weekly --agent Builder --mode run_only --project '' --status paused --clear-subscribers";
    is(
        &cli.printed(&format!("autopilot update {short} {changes}")).await,
        json!({"title": "Weekly", "execution_mode": "run_only", "project_id": null, "status": "paused", "subscribers": []}),
    );
    is(&cli.json("autopilot list --status active").await, json!({"total": 0}));
    cli.fails(&format!("autopilot trigger {short}"), 5).await;
    cli.fails(&format!("autopilot update {short} --issue-title-template '{{{{time}}}}'"), 5).await;
    cli.run(&format!("autopilot delete {short}")).await;
    is(&cli.json("autopilot list").await, json!({"autopilots": []}));
    is(
        &cli.printed(&format!("autopilot get {}", id(&made))).await,
        json!({"autopilot": {"status": "archived"}}),
    );
}

async fn triggers(cli: Cli) {
    cli.agent("Builder", "quick").await;
    let autopilot = cli.make("autopilot create --title Report --agent Builder --mode run_only").await;
    let add = format!("autopilot trigger-add {autopilot}");
    let schedule =
        cli.printed(&format!("{add} --cron '0 9 29 2 *' --timezone Asia/Tokyo --label Leap")).await;
    has(&schedule, &[TRIGGER]);
    is(&schedule, json!({"kind": "schedule", "enabled": true, "label": "Leap", "timezone": "Asia/Tokyo"}));
    assert!(text(&schedule["next_run_at"]).ends_with("-02-29T00:00:00Z"));
    cli.fails(&format!("{add} --cron '0 9 30 2 *'"), 5).await;
    let update = format!("autopilot trigger-update {autopilot} {:.8}", id(&schedule));
    is(
        &cli.printed(&format!("{update} --cron '5 9 29 2 *' --timezone UTC --label Later --enabled=false"))
            .await,
        json!({"cron_expression": "5 9 29 2 *", "label": "Later", "enabled": false, "next_run_at": null}),
    );
    assert!(text(&cli.printed(&format!("{update} --enabled")).await["next_run_at"]).ends_with("T09:05:00Z"));
    is(&cli.json("autopilot list").await["autopilots"], json!([{"trigger_kinds": ["schedule"]}]));
    cli.run(&format!("autopilot trigger-delete {autopilot} {}", id(&schedule))).await;

    let hook = cli.printed(&format!("{add} --kind webhook")).await;
    let token = text(&hook["webhook_token"]);
    let hidden = json!({
        "webhook_token": null, "webhook_path": null, "webhook_url": null,
        "has_webhook_token": true, "webhook_token_hint": token[token.len() - 4..],
    });
    is(&cli.printed(&format!("autopilot get {autopilot}")).await["triggers"], json!([hidden]));
    let shown = cli.printed(&format!("autopilot get {autopilot} --show-secrets")).await;
    is(&shown["triggers"], json!([{"webhook_path": format!("/api/webhooks/autopilots/{token}")}]));

    let rotated = cli.printed(&format!("autopilot trigger-rotate-url {autopilot} {} -y", id(&hook))).await;
    assert_ne!(rotated["webhook_url"], hook["webhook_url"]);
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let sent = http.post(text(&rotated["webhook_url"])).body(r#"{"orders": 7}"#).send().await.unwrap();
    let receipt: Value = sent.json().await.unwrap();
    has(&receipt, &["delivery_id"]);
    is(&receipt, json!({"status": "accepted", "autopilot_id": autopilot, "trigger_id": hook["id"]}));
    is(
        &last_firing(&cli, &autopilot).await,
        json!({"id": receipt["run_id"], "source": "webhook", "issue_id": null, "trigger_payload": {"orders": 7}}),
    );
}

async fn inside_runs(cli: Cli) {
    let agent = cli.agent("Lender", "lender").await;
    let client = cli.computer.client();
    let autopilot = cli.make("autopilot create --title Report --agent Lender --mode run_only").await;
    let firing = cli.printed(&format!("autopilot trigger {autopilot}")).await;
    let run = cli.borrow(text(&firing["task_id"]).parse().unwrap()).await;
    for prefix in ["MUSTER", "MULTICA"] {
        assert_eq!(run.variables[&format!("{prefix}_AUTOPILOT_ID")], autopilot);
        assert_eq!(run.variables[&format!("{prefix}_AUTOPILOT_RUN_ID")], id(&firing));
    }
    drop(run);

    let new = CreateChat { agent_id: agent.parse().unwrap(), project_id: None, title: None };
    let chat = client.create_chat(&new).await.unwrap().id;
    let message = SendChatMessage { content: "Draw a map".into(), attachment_ids: None };
    client.send_to_chat(chat, &message).await.unwrap();
    let run = cli.borrow(client.chat(chat).await.unwrap().task.unwrap().id).await;
    for command in ["chat history", "chat history --limit 1", "chat thread"] {
        let history = cli.printed_in(&run, command).await;
        has(&history["messages"][0], &["id ts author"]);
        is(&history, json!({"channel_type": "web", "messages": [{"role": "user", "text": "Draw a map"}]}));
    }
    cli.file("map.png", "Not much of a map");
    let file = cli.printed_in(&run, "attachment upload map.png").await;
    has(&file, &["id filename markdown_url markdown"]);
    drop(run);
    let reply = eventually("the reply", async || {
        client.chat_messages(chat, &ChatMessageQuery::default()).await.unwrap().items.into_iter().nth(1)
    });
    assert_eq!(reply.await.attachments[0].id.to_string(), id(&file));
    cli.fails("chat history", 3).await;
}
