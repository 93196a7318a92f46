use muster_api::StatusCategory::*;

use super::*;
use crate::world::*;

on_both_databases!(
    a_blocked_issue_starts_when_its_last_blocker_closes,
    an_agent_that_stopped_for_a_blocker_is_started_again,
    a_cycle_is_refused_at_any_depth_and_between_simultaneous_edits,
    whoever_delegated_a_stage_wakes_once,
    a_stage_finishes_when_the_rest_of_it_is_deleted_or_taken_out,
);

fn blocked_by(blocker: &Issue) -> UpdateIssue {
    UpdateIssue { add_blocked_by: Some(vec![blocker.id]), ..Default::default() }
}

async fn a_blocked_issue_starts_when_its_last_blocker_closes(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let (schema, design) = (world.issue("Schema").await, world.issue("Design").await);
    let new = CreateIssue {
        blocked_by: Some(vec![schema.id, design.id, schema.id]),
        ..for_agent("Page", &builder)
    };
    let key = &world.owner.create_issue(&new).await.unwrap().identifier;
    let waits_for = async || world.runs(key).await.remove(0).wait.map(|wait| wait.text);
    assert_eq!(waits_for().await.unwrap(), "Blocked by MUS-1, MUS-2");
    assert_eq!(world.owner.dependencies("MUS-1").await.unwrap().blocks[0].identifier, *key);

    world.set_status("MUS-1", "done").await;
    world.set_status("MUS-2", "in_review").await;
    let open = Vec::from_iter(world.owner.issue(key).await.unwrap().blocked_by.iter().map(|it| it.open));
    assert_eq!((open, waits_for().await.unwrap()), (vec![false, true], "Blocked by MUS-2".into()));
    world.set_status("MUS-1", "todo").await;
    world.set_status("MUS-2", "cancelled").await;
    assert!(daemon.orders().await.is_empty());

    world.send(reqwest::Method::DELETE, "/api/issues/MUS-1", "").await;
    assert_eq!((daemon.order().await.title, world.runs(key).await.len()), ("Page".into(), 1));
    assert_eq!(world.owner.issue(key).await.unwrap().blocked_by.len(), 1);
    world.send(reqwest::Method::POST, "/api/issues/MUS-1/restore", "").await;
    assert!(world.owner.issue(key).await.unwrap().blocked_by[0].open);
    let freed = UpdateIssue { blocked_by: Some(Vec::new()), ..Default::default() };
    world.owner.update_issue(key, &freed).await.unwrap();
    assert!(world.owner.dependencies("MUS-1").await.unwrap().blocks.is_empty());
    assert_eq!(world.happenings(key, Action::BlockerRemoved).await.len(), 2);
}

async fn an_agent_that_stopped_for_a_blocker_is_started_again(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let ada = world.client(&world.person("Ada", Some(Role::Member)).await);
    let (schema, hers, key) =
        (world.issue("Schema").await, world.issue("Hers").await, &world.assign("Page", &builder).await);
    let order = daemon.begin().await;
    world.client(&order.token).declare_blocked(&RunStatement { text: "No schema".into() }).await.unwrap();
    daemon.complete(&order, "").await;

    ada.update_issue(key, &blocked_by(&hers)).await.unwrap();
    ada.update_issue(&hers.identifier, &status_change("done")).await.unwrap();
    assert_eq!(world.runs(key).await.len(), 1, "she started an agent that she may not run");

    world.owner.update_issue(key, &blocked_by(&schema)).await.unwrap();
    ada.update_issue(&schema.identifier, &status_change("done")).await.unwrap();
    assert!(heard(&daemon.begin().await).contains("MUS-1 no longer blocks"));
    assert_eq!(world.standing(key).await, (InProgress, None));
}

async fn a_cycle_is_refused_at_any_depth_and_between_simultaneous_edits(world: World) {
    let first = world.issue("Link 0").await;
    let mut last = first.clone();
    for link in 1..40 {
        let (title, blocked_by) = (format!("Link {link}"), Some(vec![last.id]));
        let new = CreateIssue { title, blocked_by, parent_issue_id: Some(last.id), ..Default::default() };
        last = world.owner.create_issue(&new).await.unwrap();
    }
    let child_of =
        |parent: &Issue| UpdateIssue { parent_issue_id: Some(Some(parent.id)), ..Default::default() };
    let edits: [&dyn Fn(&Issue) -> UpdateIssue; 2] = [&blocked_by, &child_of];
    let replica = world.replica().await;
    for (round, edit) in edits.into_iter().enumerate() {
        for other in [&first, &last] {
            assert_eq!(refusal(world.owner.update_issue("MUS-1", &edit(other)).await), 400);
        }
        for pair in 0..5 {
            let (a, b) = (
                world.issue(&format!("A {round} {pair}")).await,
                world.issue(&format!("B {round} {pair}")).await,
            );
            let (on_b, on_a) = (edit(&b), edit(&a));
            let both = tokio::join!(
                world.owner.update_issue(&a.identifier, &on_b),
                replica.owner.update_issue(&b.identifier, &on_a)
            );
            assert_eq!(refusal(if both.0.is_ok() { both.1 } else { both.1.and(both.0) }), 400);
        }
    }
    world.send(reqwest::Method::DELETE, "/api/issues/MUS-20", "").await;
    let error = world.owner.update_issue("MUS-1", &blocked_by(&last)).await.unwrap_err().to_string();
    assert!(error.contains("MUS-1 would wait for MUS-40, which waits for MUS-39"), "{error}");
}

async fn whoever_delegated_a_stage_wakes_once(world: World) {
    let (mut daemon, planner) = world.staffed().await;
    let worker = world.agent("Worker", &daemon, 6).await;
    let parent = world.owner.create_issue(&for_agent("Whole", &planner)).await.unwrap();
    let order = daemon.begin().await;
    for (title, stage, status) in [("One", 1, "todo"), ("Two", 1, "todo"), ("Later", 2, "backlog")] {
        let part = CreateIssue {
            parent_issue_id: Some(parent.id),
            stage: Some(stage),
            status: Some(status.into()),
            ..for_agent(title, &worker)
        };
        world.client(&order.token).create_issue(&part).await.unwrap();
    }
    daemon.complete(&order, "Split").await;
    let (one, two) = (daemon.begin().await, daemon.begin().await);
    daemon.complete(&one, "Done").await;
    assert!(daemon.orders().await.is_empty());
    daemon.complete(&two, "Done").await;

    let woken = daemon.begin().await;
    assert_eq!(
        heard(&woken),
        "Stage 1 of its sub-issues has finished: MUS-2 (in_review), MUS-3 (in_review)."
    );
    assert_eq!(world.runs("MUS-1").await[0].caused_by_task_id, Some(two.lease.run_id));
    daemon.complete(&woken, "Seen").await;
    for key in ["MUS-2", "MUS-3"] {
        world.set_status(key, "done").await;
    }
    assert_eq!(
        (world.runs("MUS-1").await.len(), world.happenings("MUS-1", Action::StageFinished).await.len()),
        (2, 1)
    );

    let mine = world.issue("A person's").await;
    world
        .owner
        .create_issue(&CreateIssue { parent_issue_id: Some(mine.id), ..for_agent("Part", &worker) })
        .await
        .unwrap();
    let part = daemon.begin().await;
    daemon.complete(&part, "Done").await;
    assert_eq!(world.entry(&mine.identifier).await.kind, InboxKind::StageFinished);
}

async fn a_stage_finishes_when_the_rest_of_it_is_deleted_or_taken_out(world: World) {
    let (mut daemon, leader) = world.staffed().await;
    let squad = world.squad(&leader, &[]).await;
    let parent = world.issue("Whole").await;
    world.owner.update_issue("MUS-1", &assignment(Some((ActorType::Squad, squad.id.into())))).await.unwrap();
    let order = daemon.begin().await;
    for (title, stage) in [("Kept", 1), ("Spare", 1), ("Needless", 1), ("Elsewhere", 2)] {
        let part = CreateIssue {
            title: title.into(),
            parent_issue_id: Some(parent.id),
            stage: Some(stage),
            ..Default::default()
        };
        world.client(&order.token).create_issue(&part).await.unwrap();
    }
    daemon.complete(&order, "Split").await;
    world.set_status("MUS-2", "done").await;
    assert!(daemon.orders().await.is_empty());

    let rest = IssueSelection { issue_ids: vec!["MUS-3".into(), "MUS-4".into()] };
    world.owner.delete_issues(&rest).await.unwrap();
    let woken = daemon.begin().await;
    assert_eq!(heard(&woken), "Stage 1 of its sub-issues has finished: MUS-2 (done), MUS-3 (taken out).");
    assert_eq!(world.happenings("MUS-1", Action::StageFinished).await.len(), 1);
    daemon.complete(&woken, "Seen").await;
    assert_eq!(world.standing("MUS-1").await.1, Some(NoticeKind::Waiting));

    let orphaned = UpdateIssue { parent_issue_id: Some(None), ..Default::default() };
    world.owner.update_issue("MUS-5", &orphaned).await.unwrap();
    assert_eq!(heard(&daemon.begin().await), "Stage 2 of its sub-issues has finished: MUS-5 (taken out).");
}
