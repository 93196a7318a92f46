use muster_api::*;
use serde_json::json;

use super::{complaint, from};
use crate::daemon::Daemon;
use crate::world::{World, for_agent, refusal};

on_both_databases!(
    settings_reach_the_order,
    the_prompt_links_the_issues_files,
    what_the_runtime_could_not_take_is_refused_on_saving,
    archiving_cancels_runs_and_restoring_lets_work_in_again,
    an_agent_says_why_work_would_wait,
);

async fn settings_reach_the_order(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let args = ["--max-turns", "3", "--append-system-prompt", "a $(b) 'c'"];
    let changes =
        json!({"model": "opus", "thinking_level": "max", "service_tier": "flex", "custom_args": args});
    world.owner.update_agent(agent.id, &from(changes)).await.unwrap();
    world.assign("Fix", &agent).await;

    let order = daemon.order().await;
    assert_eq!(order.custom_args, args);
    assert_eq!([order.model, order.effort, order.service_tier].map(Option::unwrap), ["opus", "max", "flex"]);
}

async fn the_prompt_links_the_issues_files(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.issue("Fix").await.identifier;
    let file = world.owner.upload("trace.log", "boom", 4, Some(&key)).await.unwrap();
    world
        .owner
        .update_issue(&key, &from(json!({"assignee_type": "agent", "assignee_id": agent.id})))
        .await
        .unwrap();
    let prompt = daemon.order().await.prompt;
    assert!(prompt.contains(&file.markdown()) && prompt.contains("attachment download"), "{prompt}");
}

async fn what_the_runtime_could_not_take_is_refused_on_saving(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let update = async |changes| world.owner.update_agent(agent.id, &from(changes)).await;
    for (changes, cause) in [
        (json!({"custom_args": ["--output-format", "text"]}), "--output-format would break"),
        (json!({"custom_args": ["--output-format=text"]}), "--output-format would break"),
        (json!({"custom_args": ["-phello"]}), "-p would break"),
        (json!({"custom_args": ["a\0"]}), "NUL"),
        (json!({"custom_args": vec!["a"; 101]}), "from 0 to 100"),
        (json!({"custom_args": ["a".repeat(10_001)]}), "10000 characters"),
        (json!({"runtime_config": {"a": "a".repeat(10_000)}}), "10000 characters"),
        (json!({"model": "sonnet", "thinking_level": "max"}), "(low, high)"),
        (json!({"model": "unlisted", "thinking_level": "hard"}), "(low, high, max)"),
        (json!({"model": "--help"}), "hyphen"),
        (json!({"avatar_url": "javascript:alert(1)"}), "avatar_url"),
        (json!({"status": "idle"}), "status cannot be set"),
    ] {
        let complaint = complaint(update(changes).await);
        assert!(complaint.contains(cause), "{complaint}");
    }
    let fine = json!({"custom_args": ["--output-formatter", "--permission"], "model": "unlisted", "thinking_level": "max"});
    update(fine).await.unwrap();

    daemon.offer(|offer| offer.runtimes[0].reserved_flags.push("--permission".into())).await;
    update(json!({"description": "An upgrade of the CLI does not block other edits."})).await.unwrap();
    let namesake = json!({"name": "BUILDER", "runtime_id": daemon.runtime});
    assert_eq!(refusal(world.owner.create_agent(&from(namesake)).await), 409);
}

async fn archiving_cancels_runs_and_restoring_lets_work_in_again(world: World) {
    let mut daemon = Daemon::join(&world.owner, 20).await;
    let agent = world.agent("Builder", &daemon, 1).await;
    let running = world.assign("First", &agent).await;
    let order = daemon.begin().await;
    let queued = world.assign("Second", &agent).await;
    world.comment(&running, "This would start another run.").await;

    world.owner.archive_agent(agent.id).await.unwrap();
    assert_eq!(daemon.cancellation().await, order.lease);
    for key in [&running, &queued] {
        assert_eq!(
            Vec::from_iter(world.runs(key).await.iter().map(|run| run.status)),
            [RunStatus::Cancelled]
        );
    }
    assert!(world.owner.agents(&AgentQuery::default()).await.unwrap().is_empty());
    assert!(complaint(world.owner.create_issue(&for_agent("Third", &agent)).await).contains("archived"));

    world.owner.restore_agent(agent.id).await.unwrap();
    let third = world.assign("Third", &agent).await;
    assert_eq!(daemon.order().await.subject.to_string(), third);
    assert_eq!(world.owner.agent_runs(agent.id).await.unwrap().items.len(), 3);
}

async fn an_agent_says_why_work_would_wait(world: World) {
    let mut daemon = Daemon::join(&world.owner, 20).await;
    let agent = world.agent("Builder", &daemon, 1).await;
    let reason = async || world.owner.agent(agent.id).await.unwrap().wait.map(|wait| wait.reason);
    assert_eq!(reason().await, None);
    world.assign("Fix", &agent).await;
    daemon.begin().await;
    assert_eq!(reason().await, Some(WaitReason::AgentBusy));
    daemon.offer(|offer| offer.runtimes.clear()).await;
    assert_eq!(reason().await, Some(WaitReason::CliMissing));
    world.owner.remove_machine(daemon.enrolment.machine_id).await.unwrap();
    assert_eq!(reason().await, Some(WaitReason::RuntimeGone));
}
