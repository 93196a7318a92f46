use std::time::Duration;

use anyhow::Result;
use muster_api::{Firing, FiringList, FiringQuery, WebhookDelivery};

use super::Target;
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

pub async fn runs(args: RunsArgs, session: &Session<'_>) -> Result<()> {
    let id = args.target.id(session).await?;
    let mut list = FiringList { runs: Vec::new(), total: 0 };
    loop {
        let had = list.runs.len() as u32;
        let query =
            FiringQuery { limit: Some(args.limit - had), offset: Some(args.offset.saturating_add(had)) };
        let page = session.client.firings(id, &query).await?;
        let is_last = page.runs.is_empty()
            || i64::from(args.offset) + i64::from(had) + page.runs.len() as i64 >= page.total;
        list.runs.extend(page.runs);
        list.total = page.total;
        if is_last || list.runs.len() as u32 >= args.limit {
            break;
        }
    }
    let for_people = async {
        table(&list.runs, args.ids)?;
        if (list.runs.len() as i64) < list.total {
            output::note(format!("{} of {}. --limit and --offset show others.", list.runs.len(), list.total));
        }
        Ok(())
    };
    args.output.show(&list, for_people).await
}

pub async fn replay(args: ReplayArgs, session: &Session<'_>) -> Result<()> {
    let (client, id) = (&session.client, args.target.id(session).await?);
    let again = client.replay_delivery(id, pick(&args.delivery, client.deliveries(id).await?)?.id).await?;
    args.output.show(&again, async { deliveries(std::slice::from_ref(&again), IdStyle::default()) }).await
}

pub fn table(firings: &[Firing], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "WHEN", "SOURCE", "STATUS", "ISSUE", "TOOK", "COST", "RESULT"]);
    for firing in firings {
        let result = firing.result.as_ref().map(|result| &result.output).or(firing.failure_reason.as_ref());
        table.row([
            ids.of(firing.id),
            human::when(firing.triggered_at),
            firing.source.to_string(),
            firing.status.to_string(),
            firing.issue_identifier.clone().unwrap_or_default(),
            firing
                .duration_ms
                .map(|ms| human::duration(Duration::from_millis(ms.unsigned_abs())))
                .unwrap_or_default(),
            firing.duration_ms.map(|_| human::cost(firing.cost_usd_ticks, false)).unwrap_or_default(),
            result.cloned().unwrap_or_default(),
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
