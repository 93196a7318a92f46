use muster_api::StatusCategory::*;
use muster_api::daemon::Access;

use super::*;
use crate::world::*;

on_both_databases!(
    a_leader_delegates_hears_once_and_finishes,
    a_comment_with_mentions_delegates_too,
    a_squads_issue_never_stalls_in_silence,
    a_leader_waits_for_a_delegates_question,
    a_squad_takes_the_right_to_run_its_leader,
    a_squad_that_is_reassigned_or_archived_starts_nothing_more,
);

/// A squad with an issue, on which its leader has just started.
struct Crew {
    daemon: Daemon,
    squad: Squad,
    agents: [Agent; 3],
    order: Order,
    leader: Client,
}

const KEY: &str = "MUS-1";

fn for_squad(title: &str, squad: &Squad) -> CreateIssue {
    CreateIssue {
        title: title.into(),
        assignee_type: Some(ActorType::Squad),
        assignee_id: Some(squad.id.into()),
        ..Default::default()
    }
}

pub fn delegation(members: &[&str]) -> Delegation {
    let assignment = |member: &&str| Assignment { member: (*member).into(), task: "Do your part".into() };
    Delegation { assignments: members.iter().map(assignment).collect(), reason: "They know it".into() }
}

impl Crew {
    async fn start(world: &World) -> Self {
        let project = world.owner.create_project(&project_with("git://h/a")).await.unwrap();
        let (mut daemon, lead) = world.staffed().await;
        let (api, ui) = (world.agent("API", &daemon, 6).await, world.agent("UI", &daemon, 6).await);
        let squad = world.squad(&lead, &[&api, &ui]).await;
        world
            .owner
            .create_issue(&CreateIssue { project_id: Some(project.id), ..for_squad("Export", &squad) })
            .await
            .unwrap();
        let order = daemon.begin().await;
        Self { leader: world.client(&order.token), daemon, squad, agents: [lead, api, ui], order }
    }

    /// Has the leader delegate and end its turn, and gives the delegate's order.
    async fn delegate_to(&mut self, member: &str) -> Order {
        self.leader.delegate(&delegation(&[member])).await.unwrap();
        self.daemon.complete(&self.order, "Delegated").await;
        self.daemon.begin().await
    }
}

async fn a_leader_delegates_hears_once_and_finishes(world: World) {
    let Crew { mut daemon, squad, agents: [lead, ..], order, leader } = Crew::start(&world).await;
    assert!(order.agent_id == lead.id && daemon.orders().await.is_empty());
    assert_eq!(order.checkout.as_ref().unwrap().access, Access::ReadOnly { commit: None });
    assert!(
        order.instructions.contains("\n- API (") && order.instructions.contains("Schema changes go to API.")
    );

    assert_eq!(refusal(leader.delegate(&delegation(&["API", "Builder"])).await), 400);
    assert_eq!(world.runs(KEY).await.len(), 1);
    leader.delegate(&delegation(&["@api", "UI"])).await.unwrap();
    assert_eq!(refusal(leader.finish_leading(&FinishLeading::default()).await), 409);
    daemon.complete(&order, "I have delegated.").await;
    assert_eq!(
        Vec::from_iter(world.owner.comments(KEY).await.unwrap().items.iter().map(|it| it.kind)),
        [CommentType::Delegation]
    );
    assert_eq!(world.happenings(KEY, Action::SquadLeaderEvaluated).await[0]["reason"], "They know it");
    assert_eq!(world.standing(KEY).await, (InProgress, None));

    let (first, second) = (daemon.begin().await, daemon.begin().await);
    let delegate = world.client(&first.token);
    assert!(
        !first.instructions.contains("Schema changes")
            && delegate.squad(squad.id).await.unwrap().instructions.is_empty()
    );
    assert_eq!(refusal(delegate.delegate(&delegation(&["UI"])).await), 403);
    say(&delegate, KEY, &format!("Halfway, {}", mention(&lead))).await;
    daemon.complete(&first, "The endpoint is there").await;
    assert!(daemon.orders().await.is_empty());
    fail(&mut daemon, &second, "The bundler broke").await;

    let report = daemon.begin().await;
    assert_eq!(report.instructions, order.instructions);
    for news in ["The endpoint is there", "API finished, on agent/api/mus-1", "UI failed: The bundler broke"]
    {
        assert!(heard(&report).contains(news), "{}", heard(&report));
    }
    world.client(&report.token).finish_leading(&FinishLeading::default()).await.unwrap();
    daemon.complete(&report, "The API is ready.").await;
    assert_eq!((world.standing(KEY).await, world.runs(KEY).await.len()), ((InReview, None), 4));
    assert_eq!(world.entry(KEY).await.need, Some(InboxKind::Review));

    say(&world.owner, KEY, "Why no UI?").await;
    let answer = daemon.begin().await;
    daemon.complete(&answer, "It failed.").await;
    assert_eq!((answer.agent_id, world.standing(KEY).await), (lead.id, (InReview, None)));
}

async fn a_comment_with_mentions_delegates_too(world: World) {
    let Crew { mut daemon, agents: [lead, api, ui], order, leader, .. } = Crew::start(&world).await;
    say(&leader, KEY, &format!("{} please", mention(&api))).await;
    leader
        .record_evaluation(KEY, &Evaluation { outcome: EvaluationOutcome::Action, reason: "Backend".into() })
        .await
        .unwrap();
    // The delegate is done before its leader, and brings in another.
    let quick = daemon.begin().await;
    daemon.complete(&quick, &format!("Over to {}", mention(&ui))).await;
    let second = daemon.begin().await;
    daemon.complete(&order, "Asked API").await;
    assert!(daemon.orders().await.is_empty());
    daemon.complete(&second, "Done").await;
    let report = daemon.begin().await;
    assert!(report.agent_id == lead.id && heard(&report).contains("\n- UI finished"));

    let other = &world.issue("Nobody's").await.identifier;
    say(&world.owner, other, "@Web have a look").await;
    let visit = daemon.begin().await;
    world.client(&visit.token).delegate(&delegation(&["UI"])).await.unwrap();
    let helper = daemon.begin().await;
    daemon.complete(&helper, "Looked").await;
    daemon.complete(&visit, "").await;
    let last = daemon.begin().await;
    world
        .client(&last.token)
        .finish_leading(&FinishLeading { summary: Some("All fine".into()) })
        .await
        .unwrap();
    daemon.complete(&last, "I have finished.").await;
    assert_eq!(
        (world.standing(other).await, world.last_comment(other).await.content),
        ((Todo, None), "All fine".into())
    );
}

async fn a_squads_issue_never_stalls_in_silence(world: World) {
    let Crew { mut daemon, squad, agents: [lead, ..], order, .. } = Crew::start(&world).await;
    daemon.complete(&order, "Hm.").await;
    assert_eq!(world.standing(KEY).await, (InProgress, Some(NoticeKind::Blocked)));
    assert_eq!(world.entry(KEY).await.need, Some(InboxKind::Blocked));

    let ada = world.client(&world.person("Ada", Some(Role::Member)).await);
    let seat = SquadMembership {
        member_type: ActorType::Member,
        member_id: ada.me().await.unwrap().id.into(),
        role: Some("design".into()),
    };
    world.owner.add_squad_member(squad.id, &seat).await.unwrap();
    world.owner.rerun(KEY).await.unwrap();
    let order = daemon.begin().await;
    world.client(&order.token).delegate(&delegation(&["design"])).await.unwrap();
    daemon.complete(&order, "").await;
    assert_eq!(world.standing(KEY).await, (InProgress, Some(NoticeKind::Waiting)));
    assert_eq!(ada.inbox(&InboxQuery::default()).await.unwrap().entries[0].kind, InboxKind::Mentioned);

    world.owner.rerun(KEY).await.unwrap();
    let order = daemon.begin().await;
    world.client(&order.token).delegate(&delegation(&["API"])).await.unwrap();
    daemon.complete(&order, "").await;
    let delegate = daemon.begin().await;
    world.owner.archive_agent(lead.id).await.unwrap();
    daemon.complete(&delegate, "Done, and I tell no one").await;
    assert!(world.owner.issue(KEY).await.unwrap().notice.unwrap().text.contains("Builder was archived"));
}

async fn a_leader_waits_for_a_delegates_question(world: World) {
    let mut crew = Crew::start(&world).await;
    let asking = crew.delegate_to("API").await;
    let question =
        world.client(&asking.token).ask(&Ask { text: "Commas?".into(), options: Vec::new() }).await.unwrap();
    crew.daemon.complete(&asking, "").await;
    assert!(crew.daemon.orders().await.is_empty());
    assert_eq!(world.standing(KEY).await, (InProgress, Some(NoticeKind::Question)));
    world.owner.answer(question.id, "Yes").await.unwrap();
    let resumed = crew.daemon.begin().await;
    crew.daemon.complete(&resumed, "Done").await;
    assert_eq!(crew.daemon.order().await.agent_id, crew.squad.leader_id);
}

async fn a_squad_takes_the_right_to_run_its_leader(world: World) {
    let Crew { mut daemon, squad, agents: [lead, api, _], .. } = Crew::start(&world).await;
    let ada = world.client(&world.person("Ada", Some(Role::Admin)).await);
    assert!(!ada.squad(squad.id).await.unwrap().can_run);
    assert_eq!(refusal(ada.create_issue(&for_squad("Hers", &squad)).await), 403);
    assert_eq!(outcomes(&say(&ada, KEY, "@Web hello").await.wakes), [("Web", WakeOutcome::Refused)]);
    assert_eq!(
        refusal(
            ada.update_squad(squad.id, &SquadSettings { leader_id: Some(api.id), ..Default::default() })
                .await
        ),
        403
    );

    world.share(&lead).await;
    let private = world.agent("Private", &daemon, 6).await;
    let seat = SquadMembership { member_type: ActorType::Agent, member_id: private.id.into(), role: None };
    let warning = world.owner.add_squad_member(squad.id, &seat).await.unwrap().warning.unwrap();
    assert!(warning.starts_with("Ada may use this squad but may not run Private"), "{warning}");
    assert_eq!(refusal(world.owner.add_squad_member(squad.id, &seat).await), 409);
    assert_eq!(
        refusal(
            world
                .owner
                .remove_squad_member(squad.id, &SquadMembership { member_id: lead.id.into(), ..seat })
                .await
        ),
        400
    );

    let key = &ada.create_issue(&for_squad("Hers", &squad)).await.unwrap().identifier;
    let order = daemon.begin().await;
    assert_eq!(refusal(world.client(&order.token).delegate(&delegation(&["Private"])).await), 400);
    assert!(world.owner.comments(key).await.unwrap().items.is_empty());
}

async fn a_squad_that_is_reassigned_or_archived_starts_nothing_more(world: World) {
    let mut crew = Crew::start(&world).await;
    let delegate = crew.delegate_to("API").await;
    let Crew { mut daemon, squad, agents: [_, api, _], .. } = crew;
    world.owner.update_issue(KEY, &assignment(None)).await.unwrap();
    daemon.complete(&delegate, "Done").await;
    assert_eq!(Vec::from_iter(world.runs(KEY).await.iter().map(|run| run.status)), [RunStatus::Completed; 2]);

    daemon.offer(|offer| offer.hold = Some("resting".into())).await;
    let key = &world.owner.create_issue(&for_squad("Second", &squad)).await.unwrap().identifier;
    world
        .owner
        .update_squad(squad.id, &SquadSettings { leader_id: Some(api.id), ..Default::default() })
        .await
        .unwrap();
    let runs = world.runs(key).await;
    assert_eq!(
        (runs[0].agent_id, runs[0].is_leader_task, runs[1].status),
        (api.id, true, RunStatus::Cancelled)
    );

    let (_, listed) =
        world.send(reqwest::Method::GET, &format!("/api/issues?assignee_id={}", squad.id), "").await;
    assert_eq!(listed["issues"][0]["identifier"], **key);
    let csv = world
        .request(reqwest::Method::GET, "/api/issues/export")
        .bearer_auth(world.token.expose())
        .send()
        .await
        .unwrap();
    let csv = csv.text().await.unwrap();
    assert!(csv.lines().any(|row| row.contains("Second") && row.contains("Web")), "{csv}");

    world.owner.archive_squad(squad.id).await.unwrap();
    let issue = world.owner.issue(key).await.unwrap();
    assert_eq!((issue.assignee_type, issue.assignee_id), (Some(ActorType::Agent), Some(api.id.into())));
    assert_eq!(
        (issue.notice.unwrap().kind, world.runs(key).await[0].status),
        (NoticeKind::NotStarted, RunStatus::Cancelled)
    );
    assert_eq!(refusal(world.owner.create_issue(&for_squad("Third", &squad)).await), 400);
}
