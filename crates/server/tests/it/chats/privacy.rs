//! A plain member chats, and the workspace's owner, who also owns the agent and its machine, looks everywhere.

use muster_api::*;
use reqwest::Method;
use serde_json::{Value, json};

use super::{open, say, upload};
use crate::daemon::*;
use crate::world::*;

on_both_databases!(no_route_shows_a_chat_to_anyone_else, a_chat_needs_the_right_to_run_its_agent);

/// In every message, step, title and file name.
const WORD: &str = "marzipan";

async fn share(world: &World, agent: &Agent, visibility: &str) {
    let (path, body) = (format!("/api/agents/{}", agent.id), json!({"visibility": visibility}));
    assert_eq!(world.send(Method::PUT, &path, body).await.0, 200);
}

/// Every read that needs no id but those given, which are named by the part of a path before them.
fn reads(ids: &[(&str, String)]) -> Vec<String> {
    let document = serde_json::to_value(muster_server::openapi()).unwrap();
    let fill = |template: &String| {
        let filled = ids.iter().fold(template.clone(), |path, (kind, id)| {
            path.replace(&format!("/{kind}/{{id}}"), &format!("/{kind}/{id}"))
        });
        // That one waits for a daemon's answer.
        (!filled.contains('{') && template != "/api/machines/{id}/skills").then_some(filled)
    };
    let has_get = |(template, operations): (_, &Value)| operations.get("get").map(|_| template);
    document["paths"].as_object().unwrap().iter().filter_map(has_get).filter_map(fill).collect()
}

async fn no_route_shows_a_chat_to_anyone_else(world: World) {
    let token = world.person("member", Some(Role::Member)).await;
    let member = world.client(&token);
    let (mut daemon, agent) = world.staffed().await;
    share(&world, &agent, "workspace").await;
    let mut stream = world.owner.follow_events(&EventQuery::default()).await.unwrap();
    let (chat, file) = (open(&member, &agent).await, upload(&member, WORD).await);
    say(&member, chat, WORD, &[file]).await;
    let ended = daemon.begin().await;
    let reply_file = upload(&world.client(&ended.token), WORD).await;
    daemon.report(ended.lease, [step(1, WORD), usage(100, Some(1_000))]).await;
    daemon.complete(&ended, WORD).await;
    say(&member, chat, WORD, &[]).await;
    let running = daemon.begin().await;
    daemon.report(running.lease, [step(1, WORD)]).await;

    // Runs that act for the very same person: one in another chat, and one on an issue.
    say(&member, open(&member, &agent).await, "Hello", &[]).await;
    let other_turn = daemon.begin().await;
    let issue = member.create_issue(&for_agent("Fix", &agent)).await.unwrap();
    let on_issue = daemon.begin().await;
    daemon.report(on_issue.lease, [step(1, "Fixing")]).await;
    // One that the chat's turn caused leads back to it.
    world.client(&running.token).create_issue(&for_agent("Delegated", &agent)).await.unwrap();
    let caused = daemon.begin().await;

    let mut paths = vec![
        "/api/events?after=0".to_owned(),
        format!("/api/tasks?status={}", RunStatus::NAMES.join(",")),
        format!("/api/issues/search?q={WORD}"),
    ];
    for (run, file) in [(&ended, file), (&running, reply_file), (&caused, file)] {
        paths.extend(reads(&[
            ("tasks", run.lease.run_id.to_string()),
            ("attachments", file.to_string()),
            ("chats", chat.to_string()),
            ("agents", agent.id.to_string()),
            ("runtimes", daemon.runtime.to_string()),
            ("machines", daemon.enrolment.machine_id.to_string()),
            ("issues", issue.id.to_string()),
            ("workspaces", world.workspace.to_string()),
        ]));
    }
    paths.sort();
    paths.dedup();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let revealing = async |token: &Secret| {
        let mut found = Vec::new();
        for path in &paths {
            let request = http.get(world.owner.server().join(path).unwrap()).bearer_auth(token.expose());
            let reply = request.header("x-workspace-id", world.workspace.to_string()).send().await.unwrap();
            let text = format!("{:?} {}", reply.headers().clone(), reply.text().await.unwrap());
            if text.contains(WORD) || text.contains(&chat.to_string()) {
                found.push(path.clone());
            }
        }
        found
    };
    assert!(revealing(&token).await.len() >= 12, "the search would not find a leak");
    for token in [&world.token, &on_issue.token, &other_turn.token] {
        assert_eq!(revealing(token).await, [""; 0]);
    }

    assert_eq!(refusal(world.owner.cancel_run(running.lease.run_id).await), 404);
    assert_eq!(refusal(world.owner.delete_attachment(file).await), 404);
    assert!(world.owner.follow_run(running.lease.run_id, &MessageQuery::default()).await.is_err());
    loop {
        let frame = serde_json::to_string(&stream.next().await.unwrap().unwrap()).unwrap();
        assert!(!frame.contains(WORD) && !frame.contains(&chat.to_string()), "{frame}");
        if frame.contains("Fixing") && frame.contains("steps") {
            break;
        }
    }
}

async fn a_chat_needs_the_right_to_run_its_agent(world: World) {
    let admin = world.client(&world.person("admin", Some(Role::Admin)).await);
    let (mut daemon, agent) = world.staffed().await;
    let new = CreateChat { agent_id: agent.id, project_id: None, title: None };
    assert_eq!(refusal(admin.create_chat(&new).await), 403);

    share(&world, &agent, "workspace").await;
    let chat = open(&admin, &agent).await;
    share(&world, &agent, "private").await;
    let message = SendChatMessage { content: "Hello".into(), attachment_ids: None };
    assert_eq!(refusal(admin.send_to_chat(chat, &message).await), 403);
    assert!(daemon.orders().await.is_empty());

    share(&world, &agent, "workspace").await;
    say(&admin, chat, "Hello", &[]).await;
    let turn = daemon.begin().await;
    admin.leave_workspace(world.workspace).await.unwrap();
    assert_eq!(daemon.cancellation().await, turn.lease);
}
