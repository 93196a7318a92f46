use std::time::Duration;

use muster_api::daemon::{Outcome, Progress};
use muster_api::*;
use muster_core::fixtures;

use super::*;
use crate::daemon::*;
use crate::world::*;

on_both_databases!(
    a_cost_is_reported_estimated_or_unknown_and_never_zero,
    reports_that_are_sent_again_add_nothing,
    a_price_reaches_back_only_as_far_as_it_is_asked_to,
    old_transcripts_go_and_their_usage_stays,
);

async fn costs(world: &World, key: &str) -> Vec<(String, CostSource, Option<i64>)> {
    let usage = world.runs(key).await.remove(0).usage;
    usage.into_iter().map(|it| (it.model, it.cost_source, it.cost_usd_ticks)).collect()
}

async fn a_cost_is_reported_estimated_or_unknown_and_never_zero(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let tokens = Tokens {
        input_tokens: 1_000_000,
        output_tokens: 100_000,
        cache_read_tokens: 2_000_000,
        cache_write_tokens: 400_000,
    };
    let on_a_subscription = ModelUsage { tokens, ..spent("claude-sonnet-4-5-20250929", 0, Some(0)) };
    let forged = ModelUsage { cost_source: CostSource::Reported, ..spent("homemade", 70, Some(0)) };
    let usage = Progress::Usage(vec![spent("claude-opus-4-5", 5, Some(DOLLAR)), on_a_subscription, forged]);
    let lease = daemon.begin().await.lease;
    daemon.report(lease, [usage, finished(agent_error())]).await;

    // $3 in, $1.50 out, $0.60 read and $1.50 written.
    let estimate = 66 * DOLLAR / 10;
    assert_eq!(
        costs(&world, &key).await,
        [
            ("claude-opus-4-5".into(), CostSource::Reported, Some(DOLLAR)),
            ("claude-sonnet-4-5-20250929".into(), CostSource::Estimated, Some(estimate)),
            ("homemade".into(), CostSource::Unknown, None),
        ]
    );
    let issue = world.owner.issue_usage(&key).await.unwrap();
    assert_eq!(
        (issue.cost_usd_ticks, issue.estimated_usd_ticks, issue.uncosted_input_tokens),
        (DOLLAR + estimate, estimate, 70)
    );

    world.assign("Say nothing", &agent).await;
    let silent = daemon.begin().await;
    daemon.complete(&silent, "Done").await;
    let total = world.owner.usage(&UsageQuery::default()).await.unwrap().total;
    assert_eq!(
        (total.task_count, total.failed_task_count, total.unreported_task_count, total.unpriced_tokens),
        (2, 1, 1, 70)
    );
}

async fn reports_that_are_sent_again_add_nothing(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world.owner.set_price(&price("m", 1_000.0)).await.unwrap();
    let key = world.assign("Fix", &agent).await;
    let lease = daemon.begin().await.lease;
    let reports =
        [spending("m", 1_000, None), spending("m", 3_000, None), spending("m", 3_000, Some(2 * DOLLAR))];
    daemon.report(lease, reports[..2].to_vec()).await;
    assert_eq!(costs(&world, &key).await, [("m".into(), CostSource::Estimated, Some(3 * DOLLAR))]);

    daemon.report(lease, reports.clone()).await;
    for report in reports {
        daemon.report(lease, [report]).await;
        assert_eq!(costs(&world, &key).await, [("m".into(), CostSource::Reported, Some(2 * DOLLAR))]);
    }
    let budget =
        SetBudget { cost_usd_ticks: Some(Some(50 * DOLLAR)), ..super::budgets::of(BudgetScope::Workspace) };
    let counted = world.owner.set_budget(&budget).await.unwrap().spent.unwrap();
    assert_eq!((counted.tokens, counted.cost_usd_ticks), (3_000, 2 * DOLLAR));
}

async fn a_price_reaches_back_only_as_far_as_it_is_asked_to(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    let usage = vec![spent("Local/Llama-4", 1_000_000, None), spent("llama-paid", 9, Some(DOLLAR))];
    daemon.report(order.lease, [Progress::Usage(usage)]).await;
    daemon.complete(&order, "Done").await;
    let cost = async || {
        let total = world.owner.usage(&UsageQuery::default()).await.unwrap().total.cost_usd_ticks;
        assert_eq!(world.owner.issue(&key).await.unwrap().cost_usd_ticks, Some(total));
        total / DOLLAR
    };

    world.owner.set_price(&price(" LLAMA* ", 2.0)).await.unwrap();
    assert_eq!(cost().await, 3, "what was unknown is estimated");
    world.owner.set_price(&price("llama*", 5.0)).await.unwrap();
    assert_eq!(cost().await, 3, "an estimate stays");
    world.owner.set_price(&SetPrice { reprice: true, ..price("llama*", 5.0) }).await.unwrap();
    assert_eq!(cost().await, 6, "what was reported always does");

    world.owner.delete_price("Llama*").await.unwrap();
    assert!(world.owner.prices().await.unwrap().iter().all(|price| price.built_in));
    assert_eq!(refusal(world.owner.delete_price("gpt-5").await), 404);
    for bad in [price("a*b", 1.0), price("m", -1.0), price(" ", 1.0)] {
        assert_eq!(refusal(world.owner.set_price(&bad).await), 400);
    }
}

async fn old_transcripts_go_and_their_usage_stays(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (key, _) = (world.assign("Ends", &agent).await, world.assign("Goes on", &agent).await);
    let (ended, running) = (daemon.begin().await.lease, daemon.begin().await.lease);
    let done = finished(Outcome::Completed { summary: "Done".into() });
    daemon.report(ended, [step(1, "a secret"), step(2, "another"), usage(10, Some(4)), done]).await;
    daemon.report(running, [step(1, "at work")]).await;
    let after_days = async |days: u64| {
        let sweep = move |tx: &mut muster_core::Tx| {
            fixtures::pass(tx, Duration::from_hours(24 * days));
            fixtures::delete_old_transcripts(tx)
        };
        world.behind_its_back(sweep).await;
        let mut texts = Vec::new();
        for lease in [ended, running] {
            let messages = world.owner.messages(lease.run_id, &MessageQuery::default()).await.unwrap().items;
            texts.extend(messages.into_iter().filter_map(|message| message.step.content));
        }
        texts
    };
    assert_eq!(after_days(9_000).await.len(), 3, "they are kept unless the workspace says otherwise");

    let path = format!("/api/workspaces/{}", world.workspace);
    let keep = async |days: u32| {
        world
            .send(
                reqwest::Method::PATCH,
                &path,
                format!(r#"{{"settings": {{"transcript_retention_days": {days}}}}}"#),
            )
            .await
            .0
    };
    assert_eq!((keep(0).await, keep(30).await), (400, 200));
    assert_eq!(after_days(29).await.len(), 3);
    let deleted = ["This transcript was deleted: the workspace keeps transcripts for 30 days.", "at work"];
    assert_eq!(after_days(31).await, deleted);
    daemon.report(ended, [step(2, "another")]).await;
    assert_eq!(after_days(31).await, deleted);
    assert_eq!(costs(&world, &key).await[0].2, Some(4));
}
