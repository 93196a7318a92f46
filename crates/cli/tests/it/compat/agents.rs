use serde_json::json;

use super::issues::RUN;
use super::{Cli, STAMPED, has, id, is};

with_each_cli!(agents, environment, runtimes, runtime_profiles);

const AGENT: &str = "name description instructions avatar_url owner_id runtime_id runtime_bound runtime_mode \
    runtime_config model thinking_level service_tier custom_args mcp_config mcp_config_redacted has_custom_env \
    custom_env_key_count max_concurrent_tasks status visibility permission_mode invocation_targets skills \
    archived_at archived_by";

async fn agents(cli: Cli) {
    let (team, me) = (cli.computer.team(), cli.json("user profile get").await);
    let runtime = team.runtime("quick").await.id;
    let made = cli
        .printed(&format!(
            r#"agent create --name Builder --description Builds --instructions 'Be brief' --runtime-id {runtime}
               --model small --max-concurrent-tasks 2 --custom-args '["--verbose"]' --custom-env '{{"KEY": "hush-hush"}}'
               --mcp-config '{{"mcpServers": {{"docs": {{"command": "serve", "env": {{"TOKEN": "hush-hush"}}}}}}}}'"#
        ))
        .await;
    has(&made, &[STAMPED, AGENT]);
    is(
        &made,
        json!({
            "name": "Builder", "description": "Builds", "instructions": "Be brief", "owner_id": me["id"],
            "runtime_id": runtime, "runtime_bound": true, "runtime_mode": "local", "model": "small",
            "max_concurrent_tasks": 2, "custom_args": ["--verbose"], "has_custom_env": true, "custom_env_key_count": 1,
            "mcp_config_redacted": true, "status": "idle", "visibility": "private", "permission_mode": "private",
        }),
    );
    cli.fails(&format!("agent create --name builder --runtime-id {runtime}"), 1).await;
    let agent = id(&made);
    let listed = cli.json("agent list").await;
    is(&listed, json!([{"id": agent}]));
    assert!(!format!("{made}{listed}").contains("hush-hush"));

    is(
        &cli.printed(&format!("agent update {agent} --name Maker --public-to-workspace --mcp-config null"))
            .await,
        json!({"name": "Maker", "permission_mode": "public_to", "invocation_targets": [{"target_type": "workspace"}], "mcp_config": null}),
    );
    cli.file("face.png", b"\x89PNG\r\n\x1a\n");
    let avatar = cli.printed(&format!("agent avatar {agent} --file face.png")).await;
    has(&avatar, &["id avatar_url"]);
    is(&avatar, json!({"agent_id": agent}));
    assert!(cli.printed(&format!("agent get {agent}")).await["avatar_url"].is_string());

    let copy = cli.printed(&format!("agent copy {agent} --name Twin")).await;
    is(
        &copy,
        json!({"name": "Twin", "instructions": "Be brief", "custom_args": ["--verbose"], "has_custom_env": false}),
    );
    is(&cli.printed(&format!("agent archive {}", id(&copy))).await, json!({"archived_by": me["id"]}));
    is(&cli.json("agent list").await, json!([{"name": "Maker"}]));
    is(&cli.json("agent list --include-archived").await, json!([{}, {}]));
    is(&cli.printed(&format!("agent restore {}", id(&copy))).await, json!({"archived_at": null}));

    let issue = cli.make("issue create --title Fix --assignee maker").await;
    team.completed(&issue, 1).await;
    let runs = cli.json(&format!("agent tasks {agent}")).await;
    has(&runs[0], &[RUN]);
    is(&runs, json!([{"issue_id": issue}]));
}

async fn environment(cli: Cli) {
    let agent = cli.agent("Builder", "quick").await;
    cli.run(&format!(r#"agent env set {agent} --custom-env '{{"KEPT": "first", "DROPPED": "second"}}'"#))
        .await;
    cli.file("env.json", r#"{"KEPT": "****", "ADDED": "third"}"#);
    is(
        &cli.printed(&format!("agent env set {agent} --custom-env-file env.json")).await,
        json!({"agent_id": agent}),
    );
    let read = cli.printed(&format!("agent env get {agent}")).await;
    assert_eq!(read["custom_env"], json!({"KEPT": "first", "ADDED": "third"}));
}

async fn runtimes(cli: Cli) {
    let (team, agent) = (cli.computer.team(), cli.agent("Builder", "quick").await);
    let runtime = team.runtime("quick").await.id.to_string();
    let listed = cli.json("runtime list").await;
    let listed = listed.as_array().unwrap().iter().find(|it| it["id"] == runtime).unwrap();
    has(
        listed,
        &[STAMPED, "daemon_id name custom_name provider device_info owner_id profile_id last_seen_at"],
    );
    has(&listed["metadata"], &["version cli_version"]);
    is(listed, json!({"runtime_mode": "local", "status": "online", "visibility": "private"}));
    is(&cli.json(&format!("runtime rename {runtime} Fast")).await, json!({"custom_name": "Fast"}));
    is(&cli.json(&format!("runtime rename {runtime} Laptop --machine")).await, json!({"id": runtime}));

    team.completed(&cli.make("issue create --title Fix --assignee builder").await, 1).await;
    let activity = cli.json(&format!("runtime activity {runtime}")).await;
    has(&activity[0], &["hour"]);
    assert_eq!(activity.as_array().unwrap().iter().filter_map(|hour| hour["count"].as_i64()).sum::<i64>(), 1);
    is(&cli.json(&format!("runtime usage {runtime} --days 7")).await, json!([]));

    cli.fails(&format!("runtime delete {runtime}"), 1).await;
    let deleted = cli.json(&format!("runtime delete {runtime} --cascade")).await;
    has(&deleted, &["status tasks_cancelled autopilots_paused"]);
    is(&deleted, json!({"id": runtime, "deleted": true, "agents_unbound": 1}));
    is(&cli.printed(&format!("agent get {agent}")).await, json!({"runtime_bound": false}));
}

async fn runtime_profiles(cli: Cli) {
    let made = cli
        .printed("runtime profile create --display-name Wrapped --protocol-family claude --command-name wrapper --description Ours")
        .await;
    has(&made, &[STAMPED, "created_by"]);
    is(
        &made,
        json!({"display_name": "Wrapped", "protocol_family": "claude", "command_name": "wrapper", "description": "Ours", "fixed_args": [], "enabled": true}),
    );
    let profile = id(&made);
    cli.run(&format!("runtime profile update {profile} --display-name Paused --enabled=false")).await;
    is(
        &cli.json("runtime profile list").await,
        json!([{"id": profile, "display_name": "Paused", "enabled": false}]),
    );
    cli.run(&format!("runtime profile set-path {profile} --path /bin/sh")).await;
    cli.run(&format!("runtime profile unset-path {profile}")).await;
    cli.run(&format!("runtime profile delete {profile}")).await;
    is(&cli.json("runtime profile list").await, json!([]));
}
