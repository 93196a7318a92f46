use muster_api::StatusCategory::*;
use muster_api::WakeOutcome::*;

use super::*;
use crate::world::*;

on_both_databases!(
    a_mention_runs_an_agent_beside_the_assignee_and_moves_nothing,
    a_comment_that_names_no_one_goes_to_the_thread_or_the_assignee,
    a_mention_that_cannot_run_says_why,
    an_agents_text_wakes_only_by_link_and_never_itself,
    a_comment_stays_owed_through_a_failure_and_a_cancel,
    an_assignment_a_mention_and_a_self_assignment_share_one_run,
    a_mention_outlasts_the_assignment_of_a_closed_issue,
    reassigning_ends_only_the_former_assignees_work,
    delegation_keeps_the_rights_of_the_person_who_asked,
);

async fn a_mention_runs_an_agent_beside_the_assignee_and_moves_nothing(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let critic = world.agent("Code Critic", &daemon, 6).await;
    let urgent = CreateIssue { priority: Some(Priority::Urgent), ..for_agent("Fix", &builder) };
    let key = &world.owner.create_issue(&urgent).await.unwrap().identifier;
    let own = daemon.begin().await;

    let draft = saying("@code-critic is this safe? `@Builder` need not look.");
    let preview = world.owner.preview_comment(key, &draft).await.unwrap();
    assert_eq!((outcomes(&preview), world.runs(key).await.len()), (vec![("Code Critic", Starts)], 1));
    let asked = world.owner.add_comment(key, &draft).await.unwrap();
    assert_eq!((&asked.wakes, &asked.content), (&preview, &draft.content));

    let consult = daemon.begin().await;
    let run = world.owner.run(consult.lease.run_id).await.unwrap();
    assert_eq!((run.agent_id, run.purpose, run.priority), (critic.id, Purpose::Consult, 4));
    assert!(consult.prompt.contains("Owner wrote to you:\n> @code-critic"), "{}", consult.prompt);
    daemon.complete(&consult, "It is.").await;
    assert_eq!(world.last_comment(key).await.parent_id, Some(asked.id));
    assert_eq!(world.standing(key).await, (InProgress, None));
    assert_eq!(world.owner.issue(key).await.unwrap().assignee_id, Some(builder.id.into()));

    let skipping =
        CreateComment { skip_agent_ids: vec![critic.id], ..saying("@Code Critic @Builder thanks") };
    let wakes = world.owner.add_comment(key, &skipping).await.unwrap().wakes;
    assert_eq!(outcomes(&wakes), [("Code Critic", Skipped), ("Builder", Follows)]);
    daemon.complete(&own, "Done").await;
    assert_eq!(Vec::from_iter(daemon.orders().await.iter().map(|order| order.agent_id)), [builder.id]);
}

async fn a_comment_that_names_no_one_goes_to_the_thread_or_the_assignee(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let critic = world.agent("Critic", &daemon, 6).await;
    let ada = world.client(&world.person("Ada", Some(Role::Member)).await);
    for agent in [&builder, &critic] {
        world.share(agent).await;
    }
    let (owner, new) = (&world.owner, CreateIssue { suppress_run: true, ..for_agent("Fix", &builder) });
    let key = &owner.create_issue(&new).await.unwrap().identifier;

    let to_ada = say(owner, key, "@ada what do you think?").await;
    assert_eq!(ada.inbox(&InboxQuery::default()).await.unwrap().entries[0].kind, InboxKind::Mentioned);
    let quiet = [reply(&ada, key, &to_ada, "Fine").await, say(owner, key, "@all lunch").await, to_ada];
    assert!(quiet.iter().all(|comment| comment.wakes.is_empty()), "{quiet:#?}");
    assert_eq!(outcomes(&say(owner, key, "/note ask @Critic later").await.wakes), [("Critic", Skipped)]);
    assert!(world.runs(key).await.is_empty());

    let root = say(owner, key, "@Critic look").await;
    let first = daemon.begin().await;
    assert_eq!(outcomes(&reply(owner, key, &root, "And the tests").await.wakes), [("Critic", Follows)]);
    daemon.complete(&first, "Looks good").await;
    let second = daemon.begin().await;
    daemon.complete(&second, "Those too").await;
    let from_ada = reply(&ada, key, &root, "Why?").await;
    assert_eq!((&*from_ada.wakes[0].name, from_ada.wakes[0].reason), ("Critic", WakeReason::Thread));
    assert_eq!(reply(owner, key, &from_ada, "I wondered too").await.wakes, []);
    let top = say(owner, key, "Go ahead").await.wakes;
    assert_eq!((outcomes(&top), top[0].reason), (vec![("Builder", Starts)], WakeReason::Assignee));
}

async fn a_mention_that_cannot_run_says_why(world: World) {
    let (daemon, _private) = world.staffed().await;
    let retired = world.agent("Retired", &daemon, 6).await;
    world.owner.archive_agent(retired.id).await.unwrap();
    world.agent("Ada", &daemon, 6).await;
    let ada = world.client(&world.person("Ada", Some(Role::Admin)).await);
    let key = &world.issue("Fix").await.identifier;

    let text = format!("@Builder @Retired @Ada [@Gone](mention://agent/{})", AgentId::random());
    let wakes = say(&ada, key, &text).await.wakes;
    assert_eq!(wakes.len(), 4);
    for (wake, why) in wakes.iter().zip(["not shared", "archived", "more than one", "no agent"]) {
        assert!(wake.outcome == Refused && wake.text.contains(why), "{wake:?}");
    }
    assert_eq!((world.happenings(key, Action::WakeRefused).await.len(), world.runs(key).await.len()), (4, 0));
}

async fn an_agents_text_wakes_only_by_link_and_never_itself(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let (critic, tester) = (world.agent("Critic", &daemon, 6).await, world.agent("Tester", &daemon, 6).await);
    let key = &world.assign("Fix", &builder).await;
    let order = daemon.begin().await;
    let run = world.client(&order.token);
    assert_eq!(say(&run, key, "The log says @Critic").await.wakes, []);
    let text = format!("{} and {}", mention(&builder), mention(&critic));
    assert_eq!(outcomes(&say(&run, key, &text).await.wakes), [("Builder", Skipped), ("Critic", Starts)]);
    let consult = daemon.begin().await;
    daemon.complete(&consult, "Fine").await;

    // The last message repeats a mention, as a model's summary will.
    daemon.complete(&order, &format!("I asked {text}. Over to {}.", mention(&tester))).await;
    assert_eq!(Vec::from_iter(daemon.orders().await.iter().map(|order| order.agent_id)), [tester.id]);
    assert_eq!(world.runs(key).await[0].caused_by_task_id, Some(order.lease.run_id));
}

async fn a_comment_stays_owed_through_a_failure_and_a_cancel(world: World) {
    let (mut daemon, _) = world.staffed().await;
    let key = &world.issue("Nobody's").await.identifier;
    say(&world.owner, key, "@Builder first").await;
    let order = daemon.begin().await;
    say(&world.owner, key, "@Builder second").await;
    say(&world.owner, key, "@Builder third").await;
    fail(&mut daemon, &order, "Oh").await;
    world.owner.cancel_run(daemon.begin().await.lease.run_id).await.unwrap();
    assert_eq!(world.runs(key).await.len(), 2, "two comments made one follow-up");

    say(&world.owner, key, "@Builder fourth").await;
    let order = daemon.begin().await;
    assert_eq!(heard(&order).matches("wrote to you").count(), 4, "{}", heard(&order));
    daemon.complete(&order, "All four").await;
    say(&world.owner, key, "@Builder fifth").await;
    assert_eq!(heard(&daemon.begin().await), "Owner wrote to you:\n> @Builder fifth");
    assert_eq!(world.standing(key).await, (Todo, None));
}

async fn an_assignment_a_mention_and_a_self_assignment_share_one_run(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    daemon.offer(|offer| offer.hold = Some("resting".into())).await;
    let key = &world.issue("Together").await.identifier;
    let change = to_agent(&builder);
    let (said, assigned) =
        tokio::join!(say(&world.owner, key, "@Builder hello"), world.owner.update_issue(key, &change));
    assert!(assigned.is_ok() && said.wakes[0].text.contains("resting"), "{:?}", said.wakes);
    assert_eq!(Vec::from_iter(world.runs(key).await.iter().map(|run| run.purpose)), [Purpose::Own]);
    world.set_status(key, "cancelled").await;
    daemon.offer(|_| {}).await;

    let key = &world.issue("Taken").await.identifier;
    say(&world.owner, key, "@Builder take this").await;
    let order = daemon.begin().await;
    world.client(&order.token).update_issue(key, &change).await.unwrap();
    daemon.complete(&order, "Done").await;
    assert_eq!((world.runs(key).await.len(), world.standing(key).await), (1, (InReview, None)));
}

async fn a_mention_outlasts_the_assignment_of_a_closed_issue(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let key = &world.issue("Over").await.identifier;
    world.set_status(key, "done").await;
    say(&world.owner, key, "@Builder why?").await;
    let order = daemon.begin().await;
    say(&world.owner, key, "@Builder and how?").await;
    world.owner.update_issue(key, &to_agent(&builder)).await.unwrap();
    daemon.complete(&order, "Because").await;
    assert!(heard(&daemon.order().await).ends_with("and how?"));
}

async fn reassigning_ends_only_the_former_assignees_work(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let (critic, heir) = (world.agent("Critic", &daemon, 6).await, world.agent("Heir", &daemon, 6).await);
    let key = &world.assign("Fix", &builder).await;
    let statuses = async || Vec::from_iter(world.runs(key).await.into_iter().rev().map(|run| run.status));
    let first = daemon.begin().await;
    say(&world.owner, key, "For whoever has this").await;
    daemon.offer(|offer| offer.hold = Some("resting".into())).await;
    say(&world.owner, key, &mention(&critic)).await;

    world.client(&first.token).update_issue(key, &to_agent(&heir)).await.unwrap();
    daemon.complete(&first, "Handed over").await;
    assert_eq!(world.standing(key).await, (InProgress, None));
    world.owner.update_issue(key, &assignment(None)).await.unwrap();
    world.set_status(key, "done").await;
    assert_eq!(statuses().await, [RunStatus::Completed, RunStatus::Queued, RunStatus::Cancelled]);

    daemon.offer(|_| {}).await;
    daemon.begin().await;
    world
        .owner
        .update_issue(key, &UpdateIssue { status: Some("todo".into()), ..to_agent(&builder) })
        .await
        .unwrap();
    let started = daemon.begin().await;
    world.owner.update_issue(key, &UpdateIssue { stop_running: true, ..to_agent(&heir) }).await.unwrap();
    assert_eq!(daemon.cancellation().await, started.lease);
    assert_eq!(statuses().await[1], RunStatus::Running);
    assert_eq!((daemon.order().await.agent_id, world.standing(key).await.1), (heir.id, None));
}

async fn delegation_keeps_the_rights_of_the_person_who_asked(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let (critic, private) =
        (world.agent("Critic", &daemon, 6).await, world.agent("Private", &daemon, 6).await);
    for agent in [&builder, &critic] {
        world.share(agent).await;
    }
    let ada = world.client(&world.person("Ada", Some(Role::Member)).await);
    let (ada_id, issue) = (ada.me().await.unwrap().id, world.issue("Fix").await);
    say(&ada, &issue.identifier, "@Builder go").await;
    let first = daemon.begin().await;
    daemon.complete(&first, &mention(&critic)).await;
    let failed = daemon.begin().await;
    daemon.report(failed.lease, [finished(Outcome::Interrupted)]).await;

    let retried = daemon.begin().await;
    let run = world.client(&retried.token);
    assert_eq!(
        outcomes(&say(&run, &issue.identifier, &mention(&private)).await.wakes),
        [("Private", Refused)]
    );
    let part = |agent| CreateIssue { parent_issue_id: Some(issue.id), ..for_agent("Part", agent) };
    assert_eq!(refusal(run.create_issue(&part(&private)).await), 403);
    run.create_issue(&part(&builder)).await.unwrap();
    let chain = world.owner.chain(daemon.begin().await.lease.run_id).await.unwrap();
    let links: Vec<_> = chain.iter().map(|run| (run.agent_id, run.requested_by, run.chain_depth)).collect();
    assert_eq!(links, [(builder.id, ada_id, 0), (critic.id, ada_id, 1), (builder.id, ada_id, 2)]);

    // Her comment joins a run of the owner's, which must not carry her to the owner's own agent.
    daemon.offer(|offer| offer.hold = Some("resting".into())).await;
    let key = &world.assign("The owner's", &builder).await;
    say(&ada, key, "Ask Private").await;
    daemon.offer(|_| {}).await;
    let mixed = daemon.begin().await;
    daemon.complete(&mixed, &mention(&private)).await;
    assert_eq!((world.runs(key).await.len(), world.happenings(key, Action::WakeRefused).await.len()), (1, 1));
}
