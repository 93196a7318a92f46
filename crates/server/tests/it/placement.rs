//! An agent with several machines.

use muster_api::daemon::{Order, Outcome, Progress};
use muster_api::*;

use crate::daemon::*;
use crate::recovery::failure;
use crate::world::*;

on_both_databases!(
    new_work_goes_where_there_is_room_and_a_conversation_stays,
    a_run_out_of_quota_moves_and_leaves_its_session_behind,
    a_run_leaves_a_lost_machine_only_if_its_branch_can_be_had,
    a_drained_machine_finishes_its_runs_and_takes_no_more,
    a_removed_machines_runs_go_to_the_agents_other_one,
    an_agent_runs_on_its_requesters_own_runtime_once_they_allow_it,
    only_its_owner_gives_an_agent_more_runtimes_of_the_same_cli,
);

/// An agent with two machines of one slot each. Its first run has begun on `home`.
struct Pair {
    home: Daemon,
    other: Daemon,
    agent: Agent,
    key: String,
    first: Order,
}

impl Pair {
    async fn at_work(world: &World) -> Self {
        let project = world.owner.create_project(&project_with("git://h/shop")).await.unwrap();
        let (mut home, mut other) =
            (Daemon::join(&world.owner, 1).await, Daemon::join(&world.owner, 1).await);
        other.offer(|offer| offer.device_name = "desktop".into()).await;
        let agent = world.agent("Builder", &home, 6).await;
        let issue = CreateIssue { project_id: Some(project.id), ..for_agent("Fix", &agent) };
        let key = world.owner.create_issue(&issue).await.unwrap().identifier;
        let first = home.begin().await;
        let both = AgentSettings { other_runtime_ids: Some(vec![other.runtime]), ..Default::default() };
        let agent = world.owner.update_agent(agent.id, &both).await.unwrap();
        Self { home, other, agent, key, first }
    }
}

fn pushed(outcome: Outcome) -> Progress {
    let Progress::Finished { outcome, work, sandbox } = finished(outcome) else { unreachable!() };
    Progress::Finished {
        outcome,
        work: work.map(|work| Box::new(Work { published: true, ..*work })),
        sandbox,
    }
}

async fn new_work_goes_where_there_is_room_and_a_conversation_stays(world: World) {
    let Pair { mut home, mut other, agent, key, first } = Pair::at_work(&world).await;
    assert_eq!(world.owner.agent(agent.id).await.unwrap().wait, None);
    let second = world.assign("More", &agent).await;
    let elsewhere = other.begin().await;
    assert_eq!(world.runs(&second).await[0].runtime_id, other.runtime);
    world.assign("Yet more", &agent).await;
    home.complete(&first, "Done").await;
    let third = home.begin().await;

    other.complete(&elsewhere, "Done").await;
    world.comment(&key, "Once more").await;
    assert!(other.orders().await.is_empty());
    assert_eq!(world.wait_of(&key).await, Some(WaitReason::MachineBusy));
    home.complete(&third, "Done").await;
    assert!(home.order().await.resume.is_some());
}

async fn a_run_out_of_quota_moves_and_leaves_its_session_behind(world: World) {
    let Pair { mut home, mut other, key, first, .. } = Pair::at_work(&world).await;
    home.report(first.lease, [finished(Outcome::Failed(failure(FailureReason::QuotaExceeded)))]).await;
    let moved = other.order().await;
    assert_eq!((moved.lease.run_id, moved.resume.is_none()), (first.lease.run_id, true));
    assert_eq!(moved.checkout.unwrap().branch, first.checkout.unwrap().branch);
    let said = world.runs(&key).await.remove(0).moved.unwrap();
    assert!(said.contains("reached its limit") && said.contains("moved to desktop"), "{said}");
    assert!(said.contains("goes on from its branch") && moved.notices.contains(&said), "{said}");
}

async fn a_run_leaves_a_lost_machine_only_if_its_branch_can_be_had(world: World) {
    let Pair { home, mut other, key, first, .. } = Pair::at_work(&world).await;
    other.heartbeat().await;
    world.lose(&home, 400).await;
    assert!(other.orders().await.is_empty());
    let wait = world.runs(&key).await.remove(0).wait.unwrap();
    assert!(
        wait.reason == WaitReason::BranchElsewhere && wait.text.contains("laptop is offline"),
        "{wait:?}"
    );

    world.owner.retry_run(first.lease.run_id, RetryRun { fresh: true }).await.unwrap();
    let again = other.begin().await;
    assert!(again.notices.iter().any(|notice| notice.contains("starts again from the base")));
    other.report(again.lease, [pushed(Outcome::Completed { summary: "Done".into() })]).await;

    let mut home = home.reconnect(&world.owner, Vec::new()).await;
    world.lose(&other, 60).await;
    world.comment(&key, "Once more").await;
    assert!(home.order().await.notices[0].contains("goes on from the pushed branch"));
}

async fn a_drained_machine_finishes_its_runs_and_takes_no_more(world: World) {
    let Pair { mut home, mut other, key, first, .. } = Pair::at_work(&world).await;
    let drain =
        async |machine, draining| world.owner.update_machine(machine, UpdateMachine { draining }).await;
    assert!(drain(home.enrolment.machine_id, true).await.unwrap().draining);
    drain(other.enrolment.machine_id, true).await.unwrap();
    home.complete(&first, "Done").await;
    assert_eq!(world.standing(&key).await.0, StatusCategory::InReview);

    world.comment(&key, "Once more").await;
    let mut home = home.reconnect(&world.owner, Vec::new()).await;
    assert!(home.orders().await.is_empty());
    assert_eq!(world.wait_of(&key).await, Some(WaitReason::MachineDraining));
    drain(other.enrolment.machine_id, false).await.unwrap();
    assert!(other.order().await.notices[0].contains("laptop is being drained"));
}

async fn a_removed_machines_runs_go_to_the_agents_other_one(world: World) {
    let Pair { home, mut other, agent, first, .. } = Pair::at_work(&world).await;
    world.owner.remove_machine(home.enrolment.machine_id).await.unwrap();
    assert_eq!(other.order().await.lease.run_id, first.lease.run_id);
    let agent = world.owner.agent(agent.id).await.unwrap();
    assert_eq!((agent.runtime_id, agent.other_runtime_ids), (other.runtime, Vec::new()));
}

async fn an_agent_runs_on_its_requesters_own_runtime_once_they_allow_it(world: World) {
    let (mut owners, agent) = world.staffed().await;
    let settings = AgentSettings {
        on_requesters_runtime: Some(true),
        visibility: Some(AgentVisibility::Workspace),
        ..Default::default()
    };
    world.owner.update_agent(agent.id, &settings).await.unwrap();
    let member = world.client(&world.person("member", Some(Role::Member)).await);
    let key = member.create_issue(&for_agent("Mine", &agent)).await.unwrap().identifier;
    assert_eq!(world.wait_of(&key).await, Some(WaitReason::NoOwnRuntime));

    let mut theirs = Daemon::join(&member, 2).await;
    assert!(theirs.orders().await.is_empty() && owners.orders().await.is_empty());
    assert!(world.runs(&key).await.remove(0).wait.unwrap().text.contains("--own-requests"));
    let allow = UpdateRuntime { visibility: Some(RuntimeVisibility::OwnRequests), ..Default::default() };
    member.update_runtime(theirs.runtime, &allow).await.unwrap();
    assert_eq!(theirs.order().await.lease.run_id, world.runs(&key).await[0].id);

    world.assign("The owner's", &agent).await;
    owners.order().await;
    assert!(theirs.orders().await.is_empty());
    let squat = AgentSettings { other_runtime_ids: Some(vec![theirs.runtime]), ..Default::default() };
    assert_eq!(refusal(world.owner.update_agent(agent.id, &squat).await), 403);
}

async fn only_its_owner_gives_an_agent_more_runtimes_of_the_same_cli(world: World) {
    let (daemon, agent) = world.staffed().await;
    let listing = |ids: Vec<RuntimeId>| AgentSettings { other_runtime_ids: Some(ids), ..Default::default() };
    let admin = world.client(&world.person("admin", Some(Role::Admin)).await);
    let theirs = Daemon::join(&admin, 1).await.runtime;
    assert_eq!(refusal(admin.update_agent(agent.id, &listing(vec![theirs])).await), 403);

    let mut second = Daemon::join(&world.owner, 1).await;
    let twice = listing(vec![second.runtime, daemon.runtime, second.runtime]);
    assert_eq!(world.owner.update_agent(agent.id, &twice).await.unwrap().other_runtime_ids, [second.runtime]);
    let codex = second
        .offer(|offer| (offer.runtimes[0].key, offer.runtimes[0].provider) = ("codex".into(), "codex".into()))
        .await;
    for wrong in [codex, vec![RuntimeId::random()], vec![second.runtime; 21]] {
        assert_eq!(refusal(world.owner.update_agent(agent.id, &listing(wrong)).await), 400);
    }
}
