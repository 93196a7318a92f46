use anyhow::Result;
use muster_api::{AuditEntry, AuditPage, AuditQuery};
use muster_client::Client;
use serde_json::Value;

use super::Target;
use crate::output::{self, Table, TableByDefault, human};
use crate::resolve::Among;
use crate::session::Session;
use crate::settings::Settings;

const PAGE: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Only these actions, separated by commas, such as signed_in,sign_in_failed
    #[arg(long)]
    action: Option<String>,
    /// Only what happened to these kinds of thing, such as token,invitation
    #[arg(long, value_name = "TYPE")]
    subject_type: Option<String>,
    /// Only what this member, former member or agent did, or what was done to them
    #[arg(long, value_name = "WHO")]
    involving: Option<String>,
    /// Only from this time on, such as 2030-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only entries before this number
    #[arg(long, value_name = "NUMBER")]
    before: Option<i64>,
    /// How many entries, newest first
    #[arg(long, default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, client: &Client, settings: &Settings) -> Result<()> {
    let session = Session::new(client.clone(), args.target.id(client, settings).await?, settings);
    let involving = match args.involving {
        Some(who) => Some(match who.parse() {
            Ok(id) => muster_api::AnyId(id),
            Err(_) => session.actor_among(Among::PastAndPresent, &who).await?.id,
        }),
        None => None,
    };
    let Args { action, subject_type, since, until, before, .. } = args;
    let mut query = AuditQuery { action, subject_type, involving, since, until, before, limit: None };
    let mut entries = Vec::new();
    loop {
        query.limit = Some(PAGE.min(args.limit - entries.len()) as u32);
        let page = client.audit(session.workspace_id, &query).await?;
        entries.extend(page.entries);
        query.before = page.next_before;
        if query.before.is_none() || entries.len() >= args.limit {
            break;
        }
    }
    let log = AuditPage { entries, next_before: query.before };
    args.output.show(&log, table(&log)).await
}

async fn table(log: &AuditPage) -> Result<()> {
    let mut table = Table::new(["WHEN", "WHO", "ACTION", "SUBJECT", "DETAILS"]);
    for entry in &log.entries {
        table.row([
            human::when(entry.created_at),
            entry.actor_name.clone().unwrap_or_default(),
            entry.action.to_string(),
            format!("{} {}", entry.subject_type, entry.subject_name.as_deref().unwrap_or_default()),
            details(entry),
        ]);
    }
    table.print_or("Nothing in the audit log fits.")?;
    if let Some(number) = log.next_before {
        output::note(format!("There is more: add --before {number}."));
    }
    Ok(())
}

fn details(entry: &AuditEntry) -> String {
    let pairs = entry.details.iter().filter(|(name, _)| *name != "name").map(|(name, value)| match value {
        Value::String(text) => format!("{name}={text}"),
        other => format!("{name}={other}"),
    });
    Vec::from_iter(pairs).join(" ")
}
