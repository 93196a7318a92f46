//! Who is woken, with what, and what becomes of the issue.

use muster_api::StatusCategory::*;
use muster_api::daemon::{Outcome, Progress};
use muster_api::*;

use crate::daemon::*;
use crate::world::*;

on_both_databases!(
    an_assignment_ends_in_review_with_a_summary_and_a_branch,
    a_comment_resumes_the_conversation_with_only_what_is_new,
    comments_survive_a_run_that_fails_or_is_cancelled,
    nothing_starts_from_the_backlog_or_when_told_not_to,
    a_question_waits_and_a_blocker_blocks,
    a_run_never_overrides_a_person,
    closing_an_issue_drops_earlier_wakes_but_not_later_ones,
    the_queue_goes_by_priority_within_both_limits,
    a_run_is_found_behind_many_that_cannot_start,
    a_claimed_run_keeps_its_settings,
    a_chain_of_agents_stops_for_a_person,
);

async fn an_assignment_ends_in_review_with_a_summary_and_a_branch(world: World) {
    let project = world.owner.create_project(&project_with("git://h/shop")).await.unwrap();
    let (mut daemon, agent) = world.staffed().await;
    let issue = CreateIssue {
        project_id: Some(project.id),
        description: Some("Totals are off.".into()),
        ..for_agent("Fix", &agent)
    };
    let key = world.owner.create_issue(&issue).await.unwrap().identifier;

    let order = daemon.begin().await;
    assert_eq!(order.prompt, "# MUS-1: Fix\n\nTotals are off.");
    assert_eq!(world.standing(&key).await, (InProgress, None));
    assert_eq!(world.owner.agent(agent.id).await.unwrap().status, AgentStatus::Working);
    daemon.report(order.lease, [usage(100, Some(7))]).await;
    daemon.complete(&order, "Fixed it.").await;

    assert_eq!(world.standing(&key).await, (InReview, None));
    let comments = world.owner.comments(&key).await.unwrap().items;
    assert_eq!(
        (comments.len(), &*comments[0].content, comments[0].author_id),
        (1, "Fixed it.", agent.id.into())
    );
    assert_eq!(world.owner.branch(&key, &BranchQuery::default()).await.unwrap().name, "agent/builder/mus-1");
    assert_eq!(world.owner.issue(&key).await.unwrap().cost_usd_ticks, Some(7));
    assert_eq!(refusal(world.client(&order.token).issue(&key).await), 401);
    assert!(daemon.orders().await.is_empty());
}

async fn a_comment_resumes_the_conversation_with_only_what_is_new(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let first = daemon.begin().await;
    let summary = CreateComment { content: "Fixed it.".into(), ..Default::default() };
    world.client(&first.token).add_comment(&key, &summary).await.unwrap();
    world.comment(&key, "And refunds").await;
    world.comment(&key, "And tax").await;
    assert_eq!(world.runs(&key).await.len(), 1);
    daemon.complete(&first, "Fixed it.").await;
    assert_eq!(world.owner.comments(&key).await.unwrap().items.len(), 3);
    assert_eq!(world.standing(&key).await, (InProgress, None));

    let second = daemon.begin().await;
    assert_eq!(
        second.resume.as_ref().unwrap().prompt,
        "Owner wrote:\n> And refunds\n\nOwner wrote:\n> And tax"
    );
    assert_eq!(second.instructions, first.instructions);
    assert!(
        ["MUS-1: Fix", "You wrote:\n> Fixed it.", "And tax"].iter().all(|part| second.prompt.contains(part))
    );
    daemon.complete(&second, "Both done.").await;
    assert!(daemon.orders().await.is_empty());

    world
        .owner
        .update_issue(&key, &UpdateIssue { title: Some("Fix all".into()), ..Default::default() })
        .await
        .unwrap();
    world.owner.rerun(&key).await.unwrap();
    assert_eq!(daemon.order().await.resume.unwrap().prompt, "The issue now reads:\n# MUS-1: Fix all");
}

async fn comments_survive_a_run_that_fails_or_is_cancelled(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    daemon.complete(&order, "Done").await;

    world.comment(&key, "Use cents").await;
    let order = daemon.begin().await;
    let failure = Failure {
        reason: FailureReason::AgentError,
        message: "No login.".into(),
        next_step: "Log in.".into(),
    };
    daemon.report(order.lease, [finished(Outcome::Failed(failure))]).await;
    assert_eq!(world.standing(&key).await, (Todo, Some(NoticeKind::Failed)));
    assert_eq!(world.runs(&key).await[0].next_step.as_deref(), Some("Log in."));
    assert!(daemon.orders().await.is_empty());

    world.owner.rerun(&key).await.unwrap();
    let order = daemon.begin().await;
    world.comment(&key, "No, use mills").await;
    world.owner.cancel_run(order.lease.run_id).await.unwrap();
    let order = daemon.begin().await;
    let prompt = order.resume.unwrap().prompt;
    assert!(
        ["did not finish", "Use cents", "No, use mills"].iter().all(|part| prompt.contains(part)),
        "{prompt}"
    );

    world.owner.cancel_run(order.lease.run_id).await.unwrap();
    assert_eq!(world.standing(&key).await, (Todo, Some(NoticeKind::Stopped)));
    assert!(daemon.orders().await.is_empty());
}

async fn nothing_starts_from_the_backlog_or_when_told_not_to(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world
        .owner
        .create_issue(&CreateIssue { status: Some("backlog".into()), ..for_agent("Later", &agent) })
        .await
        .unwrap();
    world.comment("MUS-1", "A thought").await;
    world
        .owner
        .create_issue(&CreateIssue { suppress_run: true, ..for_agent("Not yet", &agent) })
        .await
        .unwrap();
    assert!(daemon.orders().await.is_empty());
    assert_eq!(world.standing("MUS-2").await, (Todo, Some(NoticeKind::NotStarted)));

    world.set_status("MUS-1", "todo").await;
    assert!(daemon.order().await.prompt.contains("A thought"));
}

async fn a_question_waits_and_a_blocker_blocks(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    world
        .client(&order.token)
        .ask(&Ask { text: "Which currency?".into(), ..Default::default() })
        .await
        .unwrap();
    daemon.complete(&order, "Which currency?").await;
    assert_eq!(world.standing(&key).await, (InProgress, Some(NoticeKind::Question)));
    assert_eq!(world.owner.comments(&key).await.unwrap().items.len(), 1);

    world.comment(&key, "Euros").await;
    assert_eq!(world.standing(&key).await, (InProgress, None));
    let order = daemon.begin().await;
    world.client(&order.token).declare_blocked(&RunStatement { text: "No rates".into() }).await.unwrap();
    daemon.complete(&order, "").await;
    assert_eq!(world.standing(&key).await, (Blocked, Some(NoticeKind::Blocked)));

    world.set_status(&key, "todo").await;
    let order = daemon.begin().await;
    let nothing = Progress::Finished {
        outcome: Outcome::Completed { summary: "All fine".into() },
        work: None,
        sandbox: None,
    };
    daemon.report(order.lease, [nothing]).await;
    assert_eq!(world.standing(&key).await, (InReview, Some(NoticeKind::NoChanges)));
}

async fn a_run_never_overrides_a_person(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    for (status, expected) in
        [("done", (Done, None)), ("blocked", (Blocked, None)), ("todo", (Todo, Some(NoticeKind::Stopped)))]
    {
        let key = world.assign(status, &agent).await;
        let order = daemon.begin().await;
        assert_eq!(refusal(world.client(&order.token).update_issue(&key, &status_change("done")).await), 403);
        world.set_status(&key, status).await;
        daemon.complete(&order, "Done").await;
        assert_eq!(world.standing(&key).await, expected);
    }

    let key = world.assign("Taken back", &agent).await;
    let order = daemon.begin().await;
    world
        .owner
        .update_issue(&key, &UpdateIssue { assignee_id: Some(None), ..Default::default() })
        .await
        .unwrap();
    daemon.complete(&order, "Done").await;
    assert_eq!(world.standing(&key).await, (InProgress, None));
}

async fn closing_an_issue_drops_earlier_wakes_but_not_later_ones(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    world.comment(&key, "And refunds").await;
    world.set_status(&key, "done").await;
    daemon.complete(&order, "Done").await;
    assert!(daemon.orders().await.is_empty());

    world.comment(&key, "Why cents?").await;
    let order = daemon.begin().await;
    world.comment(&key, "And why round?").await;
    daemon.complete(&order, "They are exact").await;
    assert_eq!(daemon.begin().await.resume.unwrap().prompt, "Owner wrote:\n> And why round?");
    assert_eq!(world.standing(&key).await, (Done, None));
}

async fn the_queue_goes_by_priority_within_both_limits(world: World) {
    let mut daemon = Daemon::join(&world.owner, 2).await;
    let (narrow, wide) = (world.agent("Narrow", &daemon, 1).await, world.agent("Wide", &daemon, 6).await);
    world.assign("First", &narrow).await;
    let first = daemon.begin().await;
    let low = world.assign("Low", &narrow).await;
    let urgent = world.assign("Urgent", &narrow).await;
    world
        .owner
        .update_issue(&urgent, &UpdateIssue { priority: Some(Priority::Urgent), ..Default::default() })
        .await
        .unwrap();
    world.assign("Beside it", &wide).await;
    let third = world.assign("One too many", &wide).await;
    assert_eq!(daemon.orders().await.len(), 1);
    let waits_for = async |key: &str| world.runs(key).await[0].wait.as_ref().map(|wait| wait.reason);
    assert_eq!(
        (waits_for(&low).await, waits_for(&third).await),
        (Some(WaitReason::AgentBusy), Some(WaitReason::MachineBusy))
    );

    daemon.complete(&first, "Done").await;
    assert_eq!(
        daemon.orders().await.iter().map(|order| order.subject.to_string()).collect::<Vec<_>>(),
        [urgent.as_str()]
    );
    world.set_status(&low, "cancelled").await;
    assert_eq!(world.runs(&low).await[0].status, RunStatus::Cancelled);
    drop(daemon);
    muster_testkit::eventually("the machine to show offline", async || {
        (waits_for(&third).await == Some(WaitReason::MachineOffline)).then_some(())
    })
    .await;
}

async fn a_run_is_found_behind_many_that_cannot_start(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let narrow = world.agent("Narrow", &daemon, 1).await;
    world.assign("First", &narrow).await;
    daemon.begin().await;
    let blocker = world.issue("Blocker").await.id;
    for number in 0..25 {
        let urgent =
            CreateIssue { priority: Some(Priority::Urgent), ..for_agent(&format!("Busy {number}"), &narrow) };
        let blocked = CreateIssue {
            blocked_by: Some(vec![blocker]),
            ..for_agent(&format!("Blocked {number}"), &agent)
        };
        world.owner.create_issue(&urgent).await.unwrap();
        world.owner.create_issue(&blocked).await.unwrap();
    }
    let free = world.assign("Free", &agent).await;
    assert_eq!(Vec::from_iter(daemon.orders().await.iter().map(|order| order.subject.to_string())), [free]);
}

async fn a_claimed_run_keeps_its_settings(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let first = daemon.begin().await;
    let mut other = Daemon::join(&world.owner, 1).await;
    let settings =
        AgentSettings { model: Some("haiku".into()), runtime_id: Some(other.runtime), ..Default::default() };
    world.owner.update_agent(agent.id, &settings).await.unwrap();
    daemon.complete(&first, "Done").await;
    assert_eq!((first.model, world.runs(&key).await[0].runtime_id), (None, daemon.runtime));

    world.comment(&key, "More").await;
    let second = other.order().await;
    assert_eq!(second.model.as_deref(), Some("haiku"));
    assert!(second.resume.is_none(), "a session belongs to its machine");
}

async fn a_chain_of_agents_stops_for_a_person(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let mut key = world.assign("Link 0", &agent).await;
    for link in 1..=13 {
        let order = daemon.begin().await;
        key = world
            .client(&order.token)
            .create_issue(&for_agent(&format!("Link {link}"), &agent))
            .await
            .unwrap()
            .identifier;
        daemon.complete(&order, "Passed on").await;
    }
    assert!(daemon.orders().await.is_empty());
    assert_eq!(world.runs(&key).await[0].wait.as_ref().unwrap().reason, WaitReason::ChainLimit);
    world.comment(&key, "Go on").await;
    assert_eq!(daemon.order().await.subject.to_string(), key);
}
