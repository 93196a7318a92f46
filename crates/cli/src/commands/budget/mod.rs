mod amounts;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use muster_api::{Budget, BudgetPeriod, BudgetScope, SetBudget};

use self::amounts::Limit;
use crate::error::Problem;
use crate::flags::{self, one_of};
use crate::output::{self, Table, TableByDefault, human};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the budgets, and how much of each is spent
    List {
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Make a budget or change its limits; it warns at 80% and stops runs at 100%
    Set {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Remove a budget
    Delete {
        #[command(flatten)]
        subject: Subject,
    },
}

#[derive(Args)]
#[command(group(ArgGroup::new("whose").required(true).multiple(true).args(["agent", "issue", "whole", "per_run", "per_issue"])))]
pub struct Subject {
    /// For this agent in each period; with --per-run, for each of its runs
    #[arg(long)]
    agent: Option<String>,
    /// For all runs of this issue
    #[arg(long, value_name = "KEY", conflicts_with_all = ["agent", "per_run", "per_issue", "period"])]
    issue: Option<String>,
    /// For the whole workspace in each period
    #[arg(long = "workspace", conflicts_with_all = ["agent", "issue", "per_run", "per_issue"])]
    whole: bool,
    /// For each run
    #[arg(long, conflicts_with = "period")]
    per_run: bool,
    /// For each issue that has no budget of its own
    #[arg(long, conflicts_with_all = ["agent", "per_run", "period"])]
    per_issue: bool,
    /// When an agent's or the workspace's budget starts again, in UTC; month if not given
    #[arg(long, value_parser = one_of::<BudgetPeriod>(BudgetPeriod::NAMES))]
    period: Option<BudgetPeriod>,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct Limits {
    /// US dollars, reported or estimated; none lifts this limit
    #[arg(long, visible_alias = "usd", value_name = "DOLLARS", value_parser = amounts::dollars)]
    cost: Option<Limit>,
    /// Tokens of all four classes, such as 500k or 20m; none lifts this limit
    #[arg(long, value_name = "N", value_parser = amounts::tokens)]
    tokens: Option<Limit>,
    /// Time at work, such as 45m or 8h; none lifts this limit
    #[arg(long, value_name = "DURATION", value_parser = amounts::seconds)]
    time: Option<Limit>,
}

impl Subject {
    /// With no change to any limit.
    async fn named(self, session: &Session<'_>) -> Result<SetBudget> {
        let scope = match &self {
            Self { per_run: true, .. } => BudgetScope::Run,
            Self { whole: true, .. } => BudgetScope::Workspace,
            Self { agent: Some(_), .. } => BudgetScope::Agent,
            _ => BudgetScope::Issue,
        };
        let agent = self.agent.as_deref().map(|name| session.agent_id(name));
        let issue = flags::look_up(self.issue, async |key| Ok(session.client.issue(key).await?.identifier));
        Ok(SetBudget {
            scope,
            agent_id: futures_util::future::OptionFuture::from(agent).await.transpose()?,
            issue_id: issue.await?.map(Option::unwrap_or_default),
            period: self.period,
            cost_usd_ticks: None,
            tokens: None,
            seconds: None,
        })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { output } => {
            let budgets = client.budgets().await?;
            output.show(&budgets, async { table(&budgets) }).await
        }
        Command::Set { subject, limits, output } => {
            let [cost_usd_ticks, tokens, seconds] =
                [limits.cost, limits.tokens, limits.time].map(|it| it.map(|it| it.0));
            let budget = client
                .set_budget(&SetBudget { cost_usd_ticks, tokens, seconds, ..subject.named(session).await? })
                .await?;
            output.show(&budget, async { table(std::slice::from_ref(&budget)) }).await
        }
        Command::Delete { subject } => {
            let wanted = subject.named(session).await?;
            let mut budgets = client.budgets().await?;
            budgets.retain(|it| {
                (it.scope, it.agent_id, &it.issue_identifier)
                    == (wanted.scope, wanted.agent_id, &wanted.issue_id)
                    && wanted.period.is_none_or(|period| it.period == Some(period))
            });
            match &budgets[..] {
                [budget] => client.delete_budget(budget.id).await?,
                [] => bail!(Problem::new("there is no such budget").hint("`muster budget list` shows them.")),
                _ => bail!(Problem::new("there is a budget for more than one period").hint("Pass --period.")),
            }
            output::note("Removed the budget.");
            Ok(())
        }
    }
}

fn table(budgets: &[Budget]) -> Result<()> {
    let mut table = Table::new(["FOR", "PERIOD", "COST", "TOKENS", "TIME", "STATE", "RESETS"]);
    for Budget { name, period, resets_at, limits, spent, state, .. } in budgets {
        let gauge = |used: Option<i64>, limit: Option<i64>, show: fn(i64) -> String| match (used, limit) {
            (Some(used), Some(limit)) => format!("{} of {}", show(used), show(limit)),
            _ => limit.map(show).unwrap_or_default(),
        };
        table.row([
            name.clone(),
            period.map(|period| period.to_string()).unwrap_or_default(),
            gauge(spent.map(|it| it.cost_usd_ticks), limits.cost_usd_ticks, human::dollars),
            gauge(spent.map(|it| it.tokens), limits.tokens, human::number),
            gauge(spent.map(|it| it.seconds), limits.seconds, |it| {
                human::duration(Duration::from_secs(it.unsigned_abs()))
            }),
            state.to_string(),
            resets_at.map(human::when).unwrap_or_default(),
        ]);
    }
    table.print_or("No budgets. Set one with `muster budget set --workspace --cost 100`.")?;
    for budget in budgets.iter().filter(|it| it.limits.cost_usd_ticks.is_some()) {
        if let Some(spent) = budget.spent.filter(|spent| spent.unpriced_tokens > 0) {
            let tokens = human::count(spent.unpriced_tokens, "token");
            output::warn(format!(
                "{}: the limit in money misses {tokens} with no price; see `muster usage price`.",
                budget.name
            ));
        }
    }
    Ok(())
}
