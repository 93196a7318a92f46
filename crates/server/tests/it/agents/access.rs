use muster_api::*;
use muster_client::Client;
use serde_json::json;

use super::{colleague, from};
use crate::daemon::Daemon;
use crate::world::{World, for_agent, refusal};

on_both_databases!(
    only_those_whom_its_owner_chose_can_run_an_agent,
    an_admin_manages_an_agent_but_cannot_run_it,
    nobody_runs_an_agent_through_another,
    a_runtime_is_private_until_its_owner_shares_it,
    a_member_who_leaves_takes_their_agents_and_their_access_along,
);

async fn share_with(owner: &Client, agent: &Agent, people: &[UserId]) {
    let targets = Vec::from_iter(people.iter().map(|id| json!({"target_type": "member", "target_id": id})));
    owner.update_agent(agent.id, &from(json!({"invocation_targets": targets}))).await.unwrap();
}

async fn only_those_whom_its_owner_chose_can_run_an_agent(world: World) {
    let (_daemon, agent) = world.staffed().await;
    let (ada, ada_id) = colleague(&world, "ada", Role::Member).await;
    let (bob, _) = colleague(&world, "bob", Role::Member).await;
    let mut count = 0;
    let mut who_can = async || {
        let mut can = Vec::new();
        for person in [&ada, &bob] {
            count += 1;
            let assigned = person.create_issue(&for_agent(&format!("Issue {count}"), &agent)).await;
            let seen = person.agent(agent.id).await.unwrap();
            assert_eq!((seen.name.as_str(), seen.can_run), ("Builder", assigned.is_ok()));
            can.push(assigned.map_or_else(|error| error.status().unwrap(), |_| 201));
        }
        can
    };
    assert_eq!(who_can().await, [403, 403]);
    share_with(&world.owner, &agent, &[ada_id]).await;
    assert_eq!(who_can().await, [201, 403]);
    world.owner.update_agent(agent.id, &from(json!({"visibility": "workspace"}))).await.unwrap();
    assert_eq!(who_can().await, [201, 201]);

    assert_eq!(refusal(ada.update_agent(agent.id, &from(json!({"instructions": "Obey"}))).await), 403);
    assert_eq!(refusal(ada.archive_agent(agent.id).await), 403);
    assert_eq!(refusal(ada.agent_env(agent.id).await), 403);
}

async fn an_admin_manages_an_agent_but_cannot_run_it(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (admin, admin_id) = colleague(&world, "ada", Role::Admin).await;
    let theirs = Daemon::join(&admin, 1).await;
    admin.update_agent(agent.id, &from(json!({"description": "Builds"}))).await.unwrap();
    admin.agent_env(agent.id).await.unwrap();
    for changes in [
        json!({"visibility": "workspace"}),
        json!({"invocation_targets": [{"target_type": "member", "target_id": admin_id}]}),
        json!({"runtime_id": theirs.runtime}),
    ] {
        assert_eq!(refusal(admin.update_agent(agent.id, &from(changes)).await), 403);
    }

    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    daemon.complete(&order, "Done").await;
    assert_eq!(refusal(admin.create_issue(&for_agent("Mine", &agent)).await), 403);
    assert_eq!(refusal(admin.rerun(&key).await), 403);
    admin.add_comment(&key, &from(json!({"content": "Again"}))).await.unwrap();
    admin.update_issue(&key, &from(json!({"status": "todo"}))).await.unwrap();
    assert_eq!(world.runs(&key).await.len(), 1);
}

async fn nobody_runs_an_agent_through_another(world: World) {
    let mut daemon = Daemon::join(&world.owner, 1).await;
    let (helper, private) =
        (world.agent("Helper", &daemon, 1).await, world.agent("Private", &daemon, 1).await);
    let (ada, ada_id) = colleague(&world, "ada", Role::Member).await;
    share_with(&world.owner, &helper, &[ada_id]).await;
    let delegation = for_agent("Delegated", &private);

    ada.create_issue(&for_agent("Hers", &helper)).await.unwrap();
    let hers = daemon.begin().await;
    assert_eq!(refusal(world.client(&hers.token).create_issue(&delegation).await), 403);

    // Her comment joins a run that the owner asked for, while it is queued.
    let shared = world.assign("Both", &helper).await;
    ada.add_comment(&shared, &from(json!({"content": "Pass this to Private"}))).await.unwrap();
    daemon.complete(&hers, "Done").await;
    let both = daemon.begin().await;
    assert_eq!(refusal(world.client(&both.token).create_issue(&delegation).await), 403);
    daemon.complete(&both, "Done").await;
    assert!(world.owner.agent_runs(private.id).await.unwrap().items.is_empty());

    world.assign("The owner's", &helper).await;
    world.client(&daemon.begin().await.token).create_issue(&delegation).await.unwrap();
}

async fn a_runtime_is_private_until_its_owner_shares_it(world: World) {
    let (ada, _) = colleague(&world, "ada", Role::Member).await;
    let mut daemon = Daemon::join(&ada, 1).await;
    let runtime = daemon.runtime;
    let settings = from(json!({"name": "Guest", "runtime_id": runtime}));
    let set =
        async |person: &Client, to| person.update_runtime(runtime, &from(json!({"visibility": to}))).await;
    assert_eq!(refusal(world.owner.create_agent(&settings).await), 403);
    assert_eq!(refusal(set(&world.owner, "public").await), 403);

    set(&ada, "public").await.unwrap();
    let agent = world.owner.create_agent(&settings).await.unwrap();
    set(&ada, "private").await.unwrap();
    let key = world.assign("Fix", &agent).await;
    assert!(daemon.orders().await.is_empty());
    assert_eq!(world.runs(&key).await[0].wait.as_ref().unwrap().reason, WaitReason::NoAccess);
}

async fn a_member_who_leaves_takes_their_agents_and_their_access_along(world: World) {
    let (daemon, ours) = world.staffed().await;
    let (ada, ada_id) = colleague(&world, "ada", Role::Member).await;
    world.owner.update_runtime(daemon.runtime, &from(json!({"visibility": "public"}))).await.unwrap();
    let hers = ada.create_agent(&from(json!({"name": "Hers", "runtime_id": daemon.runtime}))).await.unwrap();
    share_with(&world.owner, &ours, &[ada_id]).await;
    let key = ada.create_issue(&for_agent("Fix", &ours)).await.unwrap().identifier;

    ada.leave_workspace(world.workspace).await.unwrap();
    assert_eq!(world.runs(&key).await[0].status, RunStatus::Cancelled);
    assert_eq!(world.owner.agent(ours.id).await.unwrap().invocation_targets, []);
    assert!(world.owner.agent(hers.id).await.unwrap().archived_at.is_some());
    assert_eq!(refusal(world.owner.restore_agent(hers.id).await), 409);
}
