use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use muster_api::{AutopilotId, Firing, FiringList, FiringQuery, Run, RunQuery, WaitReason, WebhookDelivery};

use super::Target;
use crate::commands::run_view;
use crate::error::Problem;
use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::resolve::pick;
use crate::session::Session;

#[derive(clap::Args)]
pub struct RunsArgs {
    #[command(flatten)]
    target: Target,
    /// How many, the newest first
    #[arg(long, default_value_t = 20)]
    limit: u32,
    /// How many to skip
    #[arg(long, default_value_t = 0)]
    offset: u32,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct ReplayArgs {
    #[command(flatten)]
    target: Target,
    /// The delivery's id
    delivery: String,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct ContinueArgs {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn runs(args: RunsArgs, session: &Session<'_>) -> Result<()> {
    let list = firings(args.target.id(session).await?, args.limit, args.offset, session).await?;
    let for_people = async {
        table(&list.runs, args.ids, session).await?;
        if (list.runs.len() as i64) < list.total {
            output::note(format!("{} of {}. --limit and --offset show others.", list.runs.len(), list.total));
        }
        Ok(())
    };
    args.output.show(&list, for_people).await
}

pub async fn continue_chains(args: ContinueArgs, session: &Session<'_>) -> Result<()> {
    let list = firings(args.target.id(session).await?, u32::MAX, 0, session).await?;
    let mut held = waiting_runs(&list.runs, session).await?;
    held.retain(|run| run.wait.as_ref().is_some_and(|wait| wait.reason == WaitReason::ChainLimit));
    if held.is_empty() {
        bail!(Problem::new("no firing of this autopilot is held by the chain limit"));
    }
    for run in &mut held {
        *run = session.client.continue_chain(run.id).await?;
    }
    args.output.show(&held, run_view::table(&held, IdStyle::default())).await
}

/// Over as many pages as it takes.
async fn firings(id: AutopilotId, limit: u32, offset: u32, session: &Session<'_>) -> Result<FiringList> {
    let mut list = FiringList { runs: Vec::new(), total: 0 };
    loop {
        let had = list.runs.len() as u32;
        let query = FiringQuery { limit: Some(limit - had), offset: Some(offset.saturating_add(had)) };
        let page = session.client.firings(id, &query).await?;
        let is_last =
            page.runs.is_empty() || i64::from(offset) + i64::from(had) + page.runs.len() as i64 >= page.total;
        list.runs.extend(page.runs);
        list.total = page.total;
        if is_last || list.runs.len() as u32 >= limit {
            return Ok(list);
        }
    }
}

/// The runs that these firings have queued, and that cannot start yet.
async fn waiting_runs(firings: &[Firing], session: &Session<'_>) -> Result<Vec<Run>> {
    let open: HashSet<_> = firings
        .iter()
        .filter(|firing| firing.completed_at.is_none())
        .filter_map(|firing| firing.task_id)
        .collect();
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let mut runs = session.client.runs(&RunQuery { status: None, limit: None }).await?.items;
    runs.retain(|run| run.wait.is_some() && open.contains(&run.id));
    Ok(runs)
}

pub async fn replay(args: ReplayArgs, session: &Session<'_>) -> Result<()> {
    let (client, id) = (&session.client, args.target.id(session).await?);
    let again = client.replay_delivery(id, pick(&args.delivery, client.deliveries(id).await?)?.id).await?;
    args.output.show(&again, async { deliveries(std::slice::from_ref(&again), IdStyle::default()) }).await
}

pub async fn table(firings: &[Firing], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let waiting = waiting_runs(firings, session).await?;
    let mut table = Table::new(["ID", "WHEN", "SOURCE", "STATUS", "ISSUE", "TOOK", "COST", "RESULT"]);
    for firing in firings {
        let result = firing.result.as_ref().map(|result| &result.output).or(firing.failure_reason.as_ref());
        let wait =
            waiting.iter().find(|run| Some(run.id) == firing.task_id).and_then(|run| run.wait.as_ref());
        let cost = human::marked(
            human::cost(firing.cost_usd_ticks, firing.cost_is_partial),
            firing.cost_is_estimate,
        );
        table.row([
            ids.of(firing.id),
            human::when(firing.triggered_at),
            firing.source.to_string(),
            if wait.is_some() { "waiting".to_owned() } else { firing.status.to_string() },
            firing.issue_identifier.clone().unwrap_or_default(),
            firing
                .duration_ms
                .map(|ms| human::duration(Duration::from_millis(ms.unsigned_abs())))
                .unwrap_or_default(),
            firing.duration_ms.map(|_| cost).unwrap_or_default(),
            result.or(wait.map(|wait| &wait.text)).cloned().unwrap_or_default(),
        ]);
    }
    table.print_or("It has not fired yet.")
}

pub fn deliveries(deliveries: &[WebhookDelivery], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "WHEN", "EVENT", "STATUS", "FIRING", "WHY"]);
    for delivery in deliveries {
        table.row([
            ids.of(delivery.id),
            human::when(delivery.created_at),
            delivery.event.clone().unwrap_or_default(),
            delivery.status.to_string(),
            delivery.run_id.map(|id| ids.of(id)).unwrap_or_default(),
            delivery.reason.clone().unwrap_or_default(),
        ]);
    }
    table.print_or("Nothing has been delivered yet.")
}
