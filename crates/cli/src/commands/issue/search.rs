use anyhow::Result;
use muster_api::{MatchSource, SearchQuery, SearchResults};

use crate::output::{self, Table, TableByDefault, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Words or their beginnings, or a key
    #[arg(required = true)]
    text: Vec<String>,
    /// Also search issues that are done or cancelled
    #[arg(long)]
    include_closed: bool,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let mut found = SearchResults::default();
    loop {
        let offset = u32::try_from(found.issues.len())?;
        let query = SearchQuery {
            q: args.text.join(" "),
            include_closed: Some(args.include_closed),
            limit: Some(args.limit - offset),
            offset: Some(offset),
        };
        let page = session.client.search_issues(&query).await?;
        let is_empty = page.issues.is_empty();
        found.total = page.total;
        found.issues.extend(page.issues);
        if is_empty || i64::try_from(found.issues.len())? >= found.total.min(args.limit.into()) {
            break;
        }
    }
    if args.output.is_json() {
        return output::print_json(&found);
    }

    let mut table = Table::new(["KEY", "STATUS", "TITLE", "MATCH"]);
    for hit in &found.issues {
        let passage = match hit.match_source {
            MatchSource::Title => String::new(),
            source => format!("{source}: {}", hit.matched_snippet),
        };
        table.row([hit.issue.identifier.clone(), hit.issue.status.clone(), hit.issue.title.clone(), passage]);
    }
    table.print_or(if args.include_closed {
        "No issues match."
    } else {
        "No open issues match. --include-closed searches the rest."
    })?;
    if found.total > args.limit.into() {
        let (shown, total) = (human::number(args.limit), human::number(found.total));
        output::note(format!("Showing {shown} of {total}. For more, raise --limit."));
    }
    Ok(())
}
