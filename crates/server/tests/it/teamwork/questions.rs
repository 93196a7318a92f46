use muster_api::StatusCategory::*;
use muster_api::daemon::Access;

use super::*;
use crate::world::*;

on_both_databases!(a_question_is_answered_from_the_inbox_once, nothing_is_writable_until_a_plan_is_approved);

async fn a_question_is_answered_from_the_inbox_once(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let critic = world.agent("Critic", &daemon, 6).await;
    let stranger = world.client(&world.person("Ada", Some(Role::Admin)).await);
    let key = &world.assign("Fix", &builder).await;
    let own = daemon.begin().await;
    say(&world.owner, key, &mention(&critic)).await;
    let consult = daemon.begin().await;

    let ask = |text: &str, options: &[&str]| Ask {
        text: text.into(),
        options: options.iter().map(|it| (*it).into()).collect(),
    };
    assert_eq!(refusal(world.client(&own.token).ask(&ask("Which?", &["x"; 11])).await), 400);
    let unit = world
        .client(&own.token)
        .ask(&ask("Which unit?", &["Cents", " /note @Critic ", "Cents"]))
        .await
        .unwrap();
    world.client(&consult.token).ask(&ask("Strict?", &[])).await.unwrap();
    daemon.complete(&own, "").await;
    daemon.complete(&consult, "").await;
    let entry = world.entry(key).await;
    let options = entry.questions[0].question.clone().unwrap().options;
    assert_eq!((entry.need, entry.questions.len()), (Some(InboxKind::Question), 2));
    assert_eq!(options, ["Cents", "/note @Critic"]);

    assert_eq!(refusal(stranger.answer(unit.id, "Mills").await), 403);
    assert_eq!(refusal(world.owner.approve_plan(unit.id).await), 400);
    world.owner.answer(unit.id, &options[1]).await.unwrap();
    assert_eq!(refusal(world.owner.answer(unit.id, &options[0]).await), 409);
    let resumed = daemon.begin().await;
    assert!(resumed.agent_id == builder.id && heard(&resumed).ends_with("> /note @Critic"));
    assert!(daemon.orders().await.is_empty());

    let entry = world.entry(key).await;
    assert_eq!((entry.need, &*entry.questions[0].content), (Some(InboxKind::Question), "Strict?"));
    reply(&world.owner, key, &entry.questions[0], "Yes").await;
    let entry = world.entry(key).await;
    assert_eq!((entry.need, entry.questions.len(), world.standing(key).await), (None, 0, (InProgress, None)));
}

async fn nothing_is_writable_until_a_plan_is_approved(world: World) {
    let project = world.owner.create_project(&project_with("git://h/a")).await.unwrap();
    let (mut daemon, builder) = world.staffed().await;
    world.change_agent(&builder, |settings| settings.requires_plan_approval = Some(true)).await;
    let new = CreateIssue { project_id: Some(project.id), ..for_agent("Fix", &builder) };
    let key = &world.owner.create_issue(&new).await.unwrap().identifier;
    let writes = |order: &Order| order.checkout.as_ref().unwrap().access == Access::Write;

    let mut plans = Vec::new();
    for (plan, objection) in [("Rewrite it all", Some("Less, please")), ("Change one line", None)] {
        let order = daemon.begin().await;
        assert!(!writes(&order) && heard(&order).contains("approve your plan"));
        daemon.complete(&order, plan).await;
        let mut entry = world.entry(key).await;
        assert_eq!((entry.need, entry.questions.len()), (Some(InboxKind::Plan), 1));
        assert_eq!(world.standing(key).await, (InProgress, Some(NoticeKind::Plan)));
        plans.push(entry.questions.remove(0).id);
        if let Some(objection) = objection {
            world.owner.answer(plans[0], objection).await.unwrap();
        }
    }
    assert_eq!(refusal(world.owner.approve_plan(plans[0]).await), 409);
    world.owner.approve_plan(plans[1]).await.unwrap();
    let order = daemon.begin().await;
    assert!(writes(&order) && heard(&order).ends_with("The plan is approved. Go ahead."));
    daemon.complete(&order, "Changed").await;
    assert_eq!(world.standing(key).await, (InReview, None));
}
