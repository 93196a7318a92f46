use std::time::Duration;

use muster_api::daemon::{Outcome, Progress};
use muster_api::*;
use muster_core::fixtures;
use muster_core::issues::trash;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;

use super::*;
use crate::daemon::*;
use crate::world::*;

on_both_databases!(
    every_report_equals_the_sum_of_its_runs,
    a_long_history_is_read_whole_and_outlives_its_issues,
    a_chat_counts_and_stays_private,
);

/// Without the heading and the quotation marks.
async fn csv(world: &World, query: &str) -> Vec<Vec<String>> {
    let request =
        world.request(Method::GET, &format!("/api/usage/export?{query}")).bearer_auth(world.token.expose());
    let text = request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap();
    text.lines()
        .skip(1)
        .map(|line| line[1..line.len() - 1].split("\",\"").map(str::to_owned).collect())
        .collect()
}

fn sum(groups: &[UsageGroup]) -> UsageTotals {
    groups.iter().map(|group| group.totals).sum()
}

async fn every_report_equals_the_sum_of_its_runs(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    let agents = [builder, world.agent("=SUM(A1)", &daemon, 6).await];
    let project = world
        .owner
        .create_project(&CreateProject { title: "Shop".into(), ..Default::default() })
        .await
        .unwrap();
    world.owner.set_price(&price("priced", 0.0007)).await.unwrap();
    let (mut random, mut keys) = (StdRng::seed_from_u64(10), Vec::new());
    let mut expected = UsageTotals::default();
    for number in 0..24 {
        let issue = for_agent(&format!("Issue {number}"), agents.choose(&mut random).unwrap());
        let issue = CreateIssue { project_id: random.random_bool(0.5).then_some(project.id), ..issue };
        keys.push(world.owner.create_issue(&issue).await.unwrap().identifier);
        let lease = daemon.begin().await.lease;
        let mut models = Vec::new();
        for model in ["reported", "priced", "unpriced"]
            .into_iter()
            .filter(|_| random.random_bool(0.5))
            .collect::<Vec<_>>()
        {
            let tokens = random.random_range(1..5_000_000);
            let (reported, estimated) =
                (i64::from(model == "reported") * tokens * 3, i64::from(model == "priced") * tokens * 7);
            models.push(spent(model, tokens, (reported > 0).then_some(reported)));
            expected.tokens.input_tokens += tokens;
            expected.cost_usd_ticks += reported + estimated;
            expected.estimated_usd_ticks += estimated;
            expected.unpriced_tokens += i64::from(model == "unpriced") * tokens;
        }
        expected.task_count += 1;
        expected.unreported_task_count += i64::from(models.is_empty());
        let ending = match random.random_range(0..4) {
            0 => agent_error(),
            1 => {
                world.owner.cancel_run(lease.run_id).await.unwrap();
                Outcome::Cancelled
            }
            _ => Outcome::Completed { summary: "Done".into() },
        };
        expected.failed_task_count += i64::from(matches!(ending, Outcome::Failed(_)));
        expected.completed_task_count += i64::from(matches!(ending, Outcome::Completed { .. }));
        let partial = Progress::Usage(models.iter().take(1).cloned().collect());
        let reports = [partial, Progress::Usage(models), finished(ending)];
        for _ in 0..random.random_range(1..3) {
            daemon.report(lease, reports.clone()).await;
        }
    }

    let query = UsageQuery { timezone: Some("Pacific/Kiritimati".into()), ..Default::default() };
    let report = world.owner.usage(&query).await.unwrap();
    assert_eq!(UsageTotals { seconds: 0, ..report.total }, expected);
    for groups in [&report.by_day, &report.by_agent, &report.by_project, &report.by_person] {
        assert_eq!(sum(groups), report.total);
    }
    let by_model = sum(&report.by_model);
    assert_eq!((by_model.tokens, by_model.cost_usd_ticks), (expected.tokens, expected.cost_usd_ticks));
    assert_eq!(
        report.failures,
        [FailureCount { reason: FailureReason::AgentError, task_count: expected.failed_task_count }]
    );

    let (mut of_runs, mut of_issues) = (0, 0);
    for key in &keys {
        of_runs +=
            world.runs(key).await[0].usage.iter().filter_map(|usage| usage.cost_usd_ticks).sum::<i64>();
        of_issues += world.owner.issue(key).await.unwrap().cost_usd_ticks.unwrap_or(0);
    }
    assert_eq!([of_runs, of_issues], [expected.cost_usd_ticks; 2]);
    let narrowed = UsageQuery { agent_id: Some(agents[0].id), project_id: Some(project.id), ..query.clone() };
    for query in [query, narrowed] {
        let runs = world.owner.usage_runs(&query).await.unwrap().tasks;
        assert!(
            !runs.is_empty() && runs.iter().all(|run| query.agent_id.is_none_or(|id| id == run.agent_id))
        );
        assert_eq!(
            runs.iter().map(|run| run.totals).sum::<UsageTotals>(),
            world.owner.usage(&query).await.unwrap().total
        );
    }
    for by in UsageDimension::NAMES {
        let rows = csv(&world, &format!("by={by}")).await;
        let ticks = |row: &Vec<String>| {
            (row[row.len() - 3].parse::<f64>().unwrap_or(0.0) * DOLLAR as f64).round() as i64
        };
        assert_eq!(rows.iter().map(ticks).sum::<i64>(), expected.cost_usd_ticks, "{by}");
        assert!(rows.iter().flatten().all(|cell| !cell.starts_with('=')));
    }

    // The week may have turned while the runs were made.
    let week = world.owner.usage_week(&WeekQuery::default()).await.unwrap();
    assert_eq!([week.total, week.previous].into_iter().sum::<UsageTotals>(), report.total);
    assert_eq!(
        week.agents.iter().flat_map(|agent| &agent.issues).map(|it| it.totals).sum::<UsageTotals>(),
        week.total
    );
}

async fn a_long_history_is_read_whole_and_outlives_its_issues(world: World) {
    let twins: i64 = if cfg!(feature = "heavy") { 100_000 } else { 2_500 };
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    daemon.report(order.lease, [usage(3, Some(7))]).await;
    daemon.complete(&order, "Done").await;
    assert!(world.send(Method::DELETE, &format!("/api/issues/{key}"), "").await.0 < 300);
    let workspace = world.workspace;
    let age = move |tx: &mut muster_core::Tx| {
        trash::age(tx, Duration::from_hours(31 * 24))?;
        trash::purge(tx, workspace)?;
        fixtures::multiply_run(tx, order.lease.run_id, twins as u64)
    };
    world.behind_its_back(age).await;

    let total = world.owner.usage(&UsageQuery::default()).await.unwrap().total;
    assert_eq!((total.task_count, total.cost_usd_ticks), (twins + 1, 7 * (twins + 1)));
    let page = world
        .owner
        .usage_runs(&UsageQuery { offset: Some(twins as u32), ..Default::default() })
        .await
        .unwrap();
    assert_eq!((page.total, page.tasks.len(), &page.tasks[0].issue_title), (twins + 1, 1, &None));
    assert_eq!(csv(&world, "").await.len() as i64, twins + 1);
    for bad in
        ["from=2030-01-02&to=2030-01-01", "from=2020-01-01&to=2030-01-01", "timezone=Mars", "to=9999-12-31"]
    {
        assert_eq!(world.send(Method::GET, &format!("/api/usage?{bad}"), "").await.0, 400, "{bad}");
    }
}

async fn a_chat_counts_and_stays_private(world: World) {
    let admin = world.client(&world.person("admin", Some(Role::Admin)).await);
    let (mut daemon, agent) = world.staffed().await;
    let chat =
        world.send(Method::POST, "/api/chats", json!({"agent_id": agent.id, "title": "My salary"})).await.1;
    let path = format!("/api/chats/{}", chat["id"].as_str().unwrap());
    world.send(Method::POST, &format!("{path}/messages"), json!({"content": "Is my salary fair?"})).await;
    let order = daemon.begin().await;
    daemon.report(order.lease, [usage(3, Some(7))]).await;
    daemon.complete(&order, "Your salary is fair.").await;

    let query = UsageQuery::default();
    assert_eq!(world.owner.usage_runs(&query).await.unwrap().tasks[0].task_id, Some(order.lease.run_id));
    let seen = format!(
        "{:?}",
        (admin.usage_runs(&query).await.unwrap(), admin.usage_week(&WeekQuery::default()).await.unwrap())
    );
    assert!(!seen.contains("salary") && !seen.contains(&order.lease.run_id.to_string()), "{seen}");
    assert_eq!(world.send(Method::DELETE, &path, "").await.0, 204);
    assert_eq!(admin.usage(&query).await.unwrap().total.cost_usd_ticks, 7);
}
