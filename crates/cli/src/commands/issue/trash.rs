use anyhow::Result;
use muster_api::{DeletedIssue, IssueSelection, TrashQuery};

use super::{Targets, list};
use crate::output::{self, IdStyle, Table, TableByDefault, human};
use crate::session::Session;

pub async fn delete(Targets { keys }: Targets, session: &Session<'_>) -> Result<()> {
    let sentence = format!("Deleted. To undo it within 30 days: muster issue restore {}", keys.join(" "));
    session.client.delete_issues(&IssueSelection { issue_ids: keys }).await?;
    output::note(sentence);
    Ok(())
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    #[command(flatten)]
    issues: Targets,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn restore(args: RestoreArgs, session: &Session<'_>) -> Result<()> {
    let issues = session.client.restore_issues(&IssueSelection { issue_ids: args.issues.keys }).await?.issues;
    args.output.show(&issues, list::print(&issues, IdStyle::default(), session)).await
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// How many to skip; 100 are listed at a time
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let trash = session.client.trash(&TrashQuery { limit: None, offset: Some(args.offset) }).await?;
    if args.output.is_json() {
        return output::print_json(&trash);
    }
    let (actors, end) = (
        session.names(trash.issues.iter().map(|deleted| deleted.deleted_by_id)).await?,
        i64::from(args.offset) + trash.issues.len() as i64,
    );
    let mut table = Table::new(["KEY", "DELETED", "BY", "TITLE"]);
    for DeletedIssue { issue, deleted_by_id, deleted_at, .. } in trash.issues {
        table.row([
            issue.identifier,
            human::when(deleted_at),
            actors.name(None, Some(deleted_by_id.into())),
            issue.title,
        ]);
    }
    table.print_or("The trash is empty.")?;
    if end < trash.total {
        output::note(format!("There are {}. For more, pass --offset {end}.", human::number(trash.total)));
    }
    Ok(())
}
