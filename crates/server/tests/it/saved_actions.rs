use muster_api::*;

use crate::world::*;

on_both_databases!(an_action_runs_its_agent_on_any_issue_with_the_callers_rights);

async fn an_action_runs_its_agent_on_any_issue_with_the_callers_rights(world: World) {
    let member = world.client(&world.person("member", Some(Role::Member)).await);
    let (mut daemon, agent) = world.staffed().await;
    let new =
        CreateSavedAction { name: "Estimate".into(), agent_id: agent.id, prompt: "Say how long.".into() };
    let action = world.owner.create_saved_action(&new).await.unwrap();
    let twin = CreateSavedAction { name: "ESTIMATE".into(), ..new };
    assert_eq!(refusal(world.owner.create_saved_action(&twin).await), 409);
    let key = world.issue("Add export").await.identifier;
    assert!(!member.saved_actions().await.unwrap()[0].can_run);
    assert_eq!(refusal(member.run_saved_action(&key, action.id).await), 403);

    let run = world.owner.run_saved_action(&key, action.id).await.unwrap();
    assert_eq!((run.purpose, &*run.trigger_summary), (Purpose::Consult, "Estimate"));
    let order = daemon.begin().await;
    assert!(
        order.prompt.contains("Add export") && order.prompt.contains("Say how long."),
        "{}",
        order.prompt
    );
    daemon.complete(&order, "Two days.").await;
    let issue = world.owner.issue(&key).await.unwrap();
    assert_eq!((&*issue.status, issue.assignee_id), ("todo", None));
    assert_eq!(world.owner.comments(&key).await.unwrap().items[0].content, "Two days.");
}
