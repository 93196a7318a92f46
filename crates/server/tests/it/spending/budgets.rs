use std::time::Duration;

use muster_api::daemon::Outcome;
use muster_api::*;
use muster_core::{budgets, fixtures};

use super::*;
use crate::daemon::*;
use crate::world::*;

on_both_databases!(
    a_budget_warns_once_then_stops_the_runs_and_holds_the_queue,
    an_issues_own_budget_replaces_the_one_for_each,
    a_run_that_is_over_its_own_budget_waits_for_a_person,
    time_binds_a_cli_that_reports_nothing,
    a_budget_is_refused_unless_it_makes_sense,
);

pub fn of(scope: BudgetScope) -> SetBudget {
    SetBudget {
        scope,
        agent_id: None,
        issue_id: None,
        period: None,
        cost_usd_ticks: None,
        tokens: None,
        seconds: None,
    }
}

async fn alerts(client: &muster_client::Client) -> Vec<InboxEntry> {
    let entries = client.inbox(&InboxQuery::default()).await.unwrap().entries;
    entries.into_iter().filter(|entry| entry.kind == InboxKind::Budget).collect()
}

/// Newest first.
async fn states(world: &World, key: &str) -> Vec<(RunStatus, Option<FailureReason>, Option<WaitReason>)> {
    let runs = world.runs(key).await.into_iter();
    runs.map(|run| (run.status, run.failure_reason, run.wait.map(|wait| wait.reason))).collect()
}

const HELD: (RunStatus, Option<FailureReason>, Option<WaitReason>) =
    (RunStatus::Queued, None, Some(WaitReason::OverBudget));
const STOPPED: (RunStatus, Option<FailureReason>, Option<WaitReason>) =
    (RunStatus::Failed, Some(FailureReason::BudgetExceeded), None);
const RUNNING: (RunStatus, Option<FailureReason>, Option<WaitReason>) = (RunStatus::Running, None, None);

async fn a_budget_warns_once_then_stops_the_runs_and_holds_the_queue(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let other = world.agent("Other", &daemon, 1).await;
    let limit =
        |tokens| SetBudget { agent_id: Some(agent.id), tokens: Some(Some(tokens)), ..of(BudgetScope::Agent) };
    world.owner.set_budget(&limit(1_000)).await.unwrap();
    let (first, second) = (world.assign("One", &agent).await, world.assign("Two", &agent).await);
    let (one, two) = (daemon.begin().await, daemon.begin().await);
    let elsewhere = world.assign("Three", &other).await;
    let three = daemon.begin().await;
    assert_eq!(refusal(world.client(&one.token).set_budget(&limit(9_999)).await), 403);

    daemon.report(three.lease, [usage(5_000, None)]).await;
    daemon.report(one.lease, [usage(400, None)]).await;
    daemon.report(two.lease, [usage(399, None)]).await;
    assert!(alerts(&world.owner).await.is_empty());
    daemon.report(two.lease, [usage(400, None)]).await;
    let warning = alerts(&world.owner).await.remove(0);
    assert_eq!(warning.title, "Builder's budget for the month is nearly used up: 800 tokens of 1000 tokens");
    daemon.report(two.lease, [usage(599, None)]).await;
    assert_eq!(alerts(&world.owner).await[0].updated_at, warning.updated_at);

    daemon.report(two.lease, [usage(600, None)]).await;
    let cancelled = [daemon.cancellation().await, daemon.cancellation().await];
    assert!(cancelled.contains(&one.lease) && cancelled.contains(&two.lease));
    daemon.report(one.lease, [usage(410, None), finished(Outcome::Cancelled)]).await;
    daemon.report(two.lease, [finished(Outcome::Cancelled)]).await;
    let later = world.assign("Four", &agent).await;
    assert!(daemon.orders().await.is_empty());
    assert_eq!(
        [states(&world, &first).await, states(&world, &second).await],
        [[HELD, STOPPED], [HELD, STOPPED]]
    );
    assert_eq!([states(&world, &later).await, states(&world, &elsewhere).await], [[HELD], [RUNNING]]);
    assert!(world.runs(&first).await[1].work.is_some(), "its work is kept");
    let budget = world.owner.budgets().await.unwrap().remove(0);
    assert_eq!((budget.state, budget.spent.unwrap().tokens), (BudgetState::Exhausted, 1_010));
    assert_eq!(alerts(&world.owner).await[0].need, Some(InboxKind::Budget));

    assert_eq!(world.owner.set_budget(&limit(9_000)).await.unwrap().id, budget.id);
    assert_eq!(alerts(&world.owner).await[0].need, None);
    let orders = daemon.orders().await;
    assert_eq!((orders.len(), orders.iter().filter(|order| order.resume.is_some()).count()), (3, 2));
}

async fn an_issues_own_budget_replaces_the_one_for_each(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let dollars =
        |amount| SetBudget { cost_usd_ticks: Some(Some(amount * DOLLAR)), ..of(BudgetScope::Issue) };
    world.owner.set_budget(&dollars(2)).await.unwrap();
    let key = world.assign("Dear", &agent).await;
    let order = daemon.begin().await;
    daemon.report(order.lease, [usage(1, Some(DOLLAR))]).await;
    daemon.complete(&order, "Half").await;
    world.comment(&key, "Go on").await;
    let order = daemon.begin().await;
    // Its last report takes it over, and it has ended by the time that is seen.
    daemon
        .report(order.lease, [usage(1, Some(DOLLAR)), finished(Outcome::Completed { summary: "All".into() })])
        .await;
    assert_eq!(world.standing(&key).await, (StatusCategory::InReview, None));

    world.comment(&key, "More").await;
    assert_eq!(
        world.runs(&key).await[0].wait.as_ref().unwrap().text,
        format!("{key}'s budget is used up: $2.00 of $2.00")
    );
    let cheap = world.assign("Cheap", &agent).await;
    daemon.begin().await;
    assert_eq!(states(&world, &cheap).await, [RUNNING]);

    let own = world
        .owner
        .set_budget(&SetBudget { issue_id: Some(key.to_lowercase()), ..dollars(5) })
        .await
        .unwrap();
    daemon.begin().await;
    assert_eq!(states(&world, &key).await[0], RUNNING);
    world.owner.delete_budget(own.id).await.unwrap();
    assert_eq!(states(&world, &key).await[..2], [HELD, STOPPED]);
}

async fn a_run_that_is_over_its_own_budget_waits_for_a_person(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world.owner.set_price(&price("opus", 1_000.0)).await.unwrap();
    world
        .owner
        .set_budget(&SetBudget { cost_usd_ticks: Some(Some(DOLLAR)), ..of(BudgetScope::Run) })
        .await
        .unwrap();
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    daemon.report(order.lease, [usage(1_000, None)]).await;
    daemon.report(order.lease, [finished(Outcome::Cancelled)]).await;
    assert_eq!(states(&world, &key).await, [STOPPED]);
    assert_eq!(world.standing(&key).await, (StatusCategory::Todo, Some(NoticeKind::Failed)));

    world.owner.rerun(&key).await.unwrap();
    let order = daemon.begin().await;
    daemon.report(order.lease, [usage(999, None)]).await;
    assert_eq!(states(&world, &key).await, [RUNNING, STOPPED]);
}

async fn time_binds_a_cli_that_reports_nothing(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let hours = SetBudget { seconds: Some(Some(10 * 3_600)), ..of(BudgetScope::Issue) };
    world.owner.set_budget(&hours).await.unwrap();
    let key = world.assign("Fix", &agent).await;
    daemon.begin().await;
    let workspace = world.workspace;
    for (hours, expected) in [(9, &[RUNNING][..]), (11, &[HELD, STOPPED])] {
        let sweep = move |tx: &mut muster_core::Tx| {
            fixtures::pass(tx, Duration::from_hours(hours));
            budgets::sweep(tx, workspace)
        };
        world.behind_its_back(sweep).await;
        assert_eq!((&states(&world, &key).await[..], alerts(&world.owner).await.len()), (expected, 1));
    }
    let seconds = world.owner.usage(&UsageQuery::default()).await.unwrap().total.seconds;
    assert_eq!(seconds / 3_600, 11);
}

async fn a_budget_is_refused_unless_it_makes_sense(world: World) {
    let some = |scope| SetBudget { tokens: Some(Some(5)), ..of(scope) };
    for bad in [
        of(BudgetScope::Workspace),
        some(BudgetScope::Agent),
        SetBudget { agent_id: Some(AgentId::random()), ..some(BudgetScope::Agent) },
        SetBudget { period: Some(BudgetPeriod::Day), ..some(BudgetScope::Run) },
        SetBudget { seconds: Some(Some(0)), ..some(BudgetScope::Run) },
    ] {
        assert_eq!(refusal(world.owner.set_budget(&bad).await), 400, "{bad:?}");
    }
    world.owner.set_budget(&some(BudgetScope::Workspace)).await.unwrap();
    let changed = SetBudget { seconds: Some(Some(60)), ..of(BudgetScope::Workspace) };
    let limits = world.owner.set_budget(&changed).await.unwrap().limits;
    assert_eq!(limits, Limits { cost_usd_ticks: None, tokens: Some(5), seconds: Some(60) });
}
