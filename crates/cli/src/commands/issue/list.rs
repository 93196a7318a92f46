use std::collections::HashSet;

use anyhow::Result;
use muster_api::{Issue, IssueQuery, Priority};
use muster_client::Client;
use serde_json::json;

use super::Filter;
use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::session::Session;

/// The most that the server sends at once.
const PAGE: u32 = 100;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// How many to skip
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let Args { limit, offset, .. } = args;
    let query = IssueQuery { limit: Some(limit), offset: Some(offset), ..args.filter.query(session).await? };
    let (issues, total) = fetch(&session.client, query).await?;
    let end = i64::from(offset) + i64::try_from(issues.len())?;
    let has_more = end < total;
    if args.output.is_json() {
        let page =
            json!({"issues": issues, "total": total, "limit": limit, "offset": offset, "has_more": has_more});
        return output::print_json(&page);
    }
    print(&issues, args.ids, session).await?;
    if has_more {
        let (shown, total) = (human::number(issues.len()), human::number(total));
        output::note(format!("Showing {shown} of {total}. For more, raise --limit or pass --offset {end}."));
    }
    Ok(())
}

/// Pages until it has the query's `limit`, or everything if there is none. Also returns the total.
async fn fetch(client: &Client, query: IssueQuery) -> Result<(Vec<Issue>, i64)> {
    let mut offset = query.offset.unwrap_or(0);
    let end = query.limit.map_or(u32::MAX, |limit| offset.saturating_add(limit));
    let mut issues = Vec::new();
    // An issue that is added meanwhile pushes one that we have onto the next page.
    let mut seen = HashSet::new();
    loop {
        let limit = PAGE.min(end - offset);
        let page =
            client.issues(&IssueQuery { limit: Some(limit), offset: Some(offset), ..query.clone() }).await?;
        issues.extend(page.issues.into_iter().filter(|issue| seen.insert(issue.id)));
        offset += limit;
        if offset == end || i64::from(offset) >= page.total {
            return Ok((issues, page.total));
        }
    }
}

pub async fn print(issues: &[Issue], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    table(issues, ids, session).await?.print_or("No issues match.")
}

pub async fn table(issues: &[Issue], ids: IdStyle, session: &Session<'_>) -> Result<Table> {
    let actors = session.names(issues.iter().filter_map(|issue| issue.assignee_id)).await?;
    let has_stages = issues.iter().any(|issue| issue.stage.is_some());
    let headings = ["KEY", "STATUS", "PRIORITY", "ASSIGNEE", "ACTIVE", "TITLE"];
    let mut table =
        Table::new(ids.full.then_some("ID").into_iter().chain(has_stages.then_some("STAGE")).chain(headings));
    for issue in issues {
        let id = ids.full.then(|| issue.id.to_string());
        let stage = has_stages.then(|| issue.stage.map(|stage| stage.to_string()).unwrap_or_default());
        let notice =
            issue.notice.as_ref().map(|notice| format!("[{}] ", notice.kind.as_str().replace('_', " ")));
        let labels: String = issue.labels.iter().map(|label| format!(" #{}", label.name)).collect();
        table.row(id.into_iter().chain(stage).chain([
            issue.identifier.clone(),
            issue.status.clone(),
            if issue.priority == Priority::None { "" } else { issue.priority.as_str() }.to_owned(),
            actors.name(issue.assignee_type, issue.assignee_id),
            human::when(issue.last_activity_at),
            notice.unwrap_or_default() + &issue.title + &labels,
        ]));
    }
    Ok(table)
}
