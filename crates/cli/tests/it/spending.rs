//! Budgets and usage through the command line, with real Claude Code and Codex.

use muster_api::{Budget, CostSource, FailureReason, UsageReport, WaitReason};
use muster_testkit::{AgentCli, Computer, Gate, Model, Step};

use crate::flow::{MUSTER, Shop, branch};

#[tokio::test]
async fn a_budget_stops_each_cli_mid_flight_and_raising_it_finishes_the_work() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let (model, held) = (Model::start(), Gate::default());
        let steps =
            [Step::shell("echo 2 > price"), Step::shell("true"), Step::hold(&held), Step::say("Done.")];
        model.script("Raise the price", steps);
        model.script("did not finish", [Step::say("Raised.")]);
        let mut computer = Computer::new(MUSTER);
        computer.home.install(cli, &model);
        let shop = Shop::open(computer, cli.name(), &[]).await;
        let (muster, team) = (&shop.computer, &shop.team);
        muster.run(&["usage", "price", "set", "*", "--input", "1", "--output", "1"]).await;
        let two_replies = cli.tokens(2).total().to_string();
        muster.run(&["budget", "set", "--agent", "builder", "--tokens", &two_replies]).await;

        let key = shop.assign("Raise the price").await;
        let stopped = team.run_where(&key, 1, |run| run.work.is_some()).await;
        assert_eq!(stopped.failure_reason, Some(FailureReason::BudgetExceeded), "{cli:?}: {stopped:#?}");
        assert_ne!(stopped.usage[0].cost_source, CostSource::Unknown);
        assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
        assert_eq!(
            team.runs(&key).await[1].wait.as_ref().map(|wait| wait.reason),
            Some(WaitReason::OverBudget)
        );
        assert!(muster.run(&["budget", "list"]).await.contains("exhausted"));

        muster.run(&["budget", "set", "--agent", "builder", "--tokens", "1M"]).await;
        team.completed(&key, 2).await;
        assert_eq!(team.issue(&key).await.status, "in_review");
        let report: UsageReport = muster.json(&["usage", "report"]).await;
        assert_eq!(report.total.tokens, cli.tokens(3), "{cli:?}");
        assert!(muster.run(&["usage", "week"]).await.contains("Raise the price"));
        assert_eq!(muster.run(&["usage", "export"]).await.lines().count(), 3);
        muster.run(&["budget", "delete", "--agent", "builder"]).await;
        assert!(muster.json::<Vec<Budget>>(&["budget", "list"]).await.is_empty());
    }
}
