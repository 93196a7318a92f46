use muster_api::daemon::RuntimeOffer;
use muster_api::*;
use serde_json::json;

use super::{colleague, complaint, from};
use crate::daemon::usage;
use crate::world::{World, refusal};

on_both_databases!(
    a_profile_becomes_a_runtime_only_where_a_daemon_offers_it,
    deleting_a_runtime_in_use_needs_its_agents_named,
    a_runtimes_usage_is_summed_and_what_is_unknown_is_not_zero,
);

async fn a_profile_becomes_a_runtime_only_where_a_daemon_offers_it(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (owner, workspace) = (&world.owner, world.workspace);
    let (ada, _) = colleague(&world, "ada", Role::Member).await;
    let settings = |family, command| {
        from(json!({"display_name": "Mine", "protocol_family": family, "command_name": command}))
    };
    assert_eq!(daemon.profiles().await, []);
    assert_eq!(refusal(ada.create_profile(workspace, &settings("acp", "mine")).await), 403);
    assert!(
        complaint(owner.create_profile(workspace, &settings("morse", "mine")).await).contains("acp, script")
    );
    assert!(
        complaint(owner.create_profile(workspace, &settings("acp", "mine -v")).await).contains("fixed_args")
    );

    let id = owner.create_profile(workspace, &settings("acp", "mine")).await.unwrap().id;
    assert_eq!(daemon.profiles().await[0].command_name, "mine");
    let foreign = ProfileId::random();
    daemon.offer(|offer| offer.unaccepted_profiles = vec![id, foreign]).await;
    assert_eq!(owner.machines().await.unwrap()[0].unaccepted_profiles, [id]);

    let accepted =
        |id: ProfileId| RuntimeOffer { key: id.to_string(), profile_id: Some(id), ..Default::default() };
    let offered = daemon.offer(|offer| offer.runtimes = vec![accepted(foreign), accepted(id)]).await;
    let [runtime_id] = offered[..] else { panic!("{offered:?}") };
    owner.update_agent(agent.id, &from(json!({"runtime_id": runtime_id}))).await.unwrap();
    assert_eq!(refusal(owner.delete_profile(workspace, id).await), 409);

    owner.update_profile(workspace, id, &from(json!({"enabled": false}))).await.unwrap();
    assert_eq!(daemon.profiles().await, []);
    owner.archive_agent(agent.id).await.unwrap();
    owner.delete_profile(workspace, id).await.unwrap();
    assert!(owner.runtimes().await.unwrap().iter().all(|runtime| runtime.profile_id.is_none()));

    let numbered = |number| {
        from(json!({"display_name": format!("P{number}"), "protocol_family": "acp", "command_name": "p"}))
    };
    for number in 0..100 {
        owner.create_profile(workspace, &numbered(number)).await.unwrap();
    }
    assert!(complaint(owner.create_profile(workspace, &numbered(100)).await).contains("from 0 to 100"));
}

async fn deleting_a_runtime_in_use_needs_its_agents_named(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (owner, runtime) = (&world.owner, daemon.runtime);
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;

    let (status, body) = world.send(reqwest::Method::DELETE, &format!("/api/runtimes/{runtime}"), "").await;
    assert_eq!((status, &body["code"]), (409, &json!("runtime_has_active_agents")));
    assert_eq!(body["active_agents"][0]["id"], json!(agent.id));
    let unbind = UnbindAgents { expected_active_agent_ids: vec![agent.id] };
    let deletion = owner.unbind_agents_and_delete_runtime(runtime, &unbind).await.unwrap();
    assert_eq!((deletion.agents_unbound, deletion.tasks_cancelled), (1, 1));
    assert_eq!(daemon.cancellation().await, order.lease);

    let anew = daemon.offer(|_| ()).await[0];
    assert!(anew != runtime && !owner.agent(agent.id).await.unwrap().runtime_bound);
    assert_eq!(owner.rerun(&key).await.unwrap().wait.unwrap().reason, WaitReason::RuntimeGone);
    owner.update_agent(agent.id, &from(json!({"runtime_id": anew}))).await.unwrap();
    assert_eq!(daemon.order().await.subject.to_string(), key);
}

async fn a_runtimes_usage_is_summed_and_what_is_unknown_is_not_zero(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    for spent in [Some(usage(100, Some(7))), Some(usage(20, Some(1))), Some(usage(3, None)), None] {
        world.owner.rerun(&key).await.unwrap();
        let order = daemon.begin().await;
        daemon.report(order.lease, spent).await;
        daemon.complete(&order, "Done").await;
    }
    let of_issue = world.owner.issue_usage(&key).await.unwrap();
    assert_eq!((of_issue.task_count, of_issue.unreported_task_count), (3, 1));

    let period = &PeriodQuery::default();
    let rows = world.owner.runtime_usage(daemon.runtime, period).await.unwrap();
    let (paid, unknown): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.usage.cost_usd_ticks.is_some());
    let tokens = |rows: Vec<&RuntimeUsage>| rows.iter().map(|row| row.usage.tokens.input_tokens).sum::<i64>();
    assert_eq!((tokens(paid), tokens(unknown)), (120, 3));
    let hours = world.owner.runtime_activity(daemon.runtime, period).await.unwrap();
    assert_eq!(hours.iter().map(|hour| hour.count).sum::<i64>(), 4);
    let too_long = world.owner.runtime_usage(daemon.runtime, &PeriodQuery { days: Some(366) }).await;
    assert!(complaint(too_long).contains("from 1 to 365"));
}
