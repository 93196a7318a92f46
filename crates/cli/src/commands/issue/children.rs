use anyhow::Result;
use muster_api::Issue;
use serde_json::{Value, json};

use super::{Target, list};
use crate::output::{self, IdStyle, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let mut issues = session.client.children(&args.issue.key).await?.issues;
    issues.sort_by_key(|issue| (issue.stage.is_none(), issue.stage));
    if !args.output.is_json() {
        return list::table(&issues, args.ids, session).await?.print_or("It has no sub-issues.");
    }
    let (staged, unstaged) = issues.split_at(issues.partition_point(|issue| issue.stage.is_some()));
    let stages: Vec<_> = staged.chunk_by(|a, b| a.stage == b.stage).map(stage).collect();
    output::print_json(&json!({"total": issues.len(), "stages": stages, "unstaged": unstaged}))
}

fn stage(issues: &[Issue]) -> Value {
    let done = issues.iter().filter(|issue| issue.status_category.is_closed()).count();
    json!({"stage": issues[0].stage, "total": issues.len(), "done": done, "issues": issues})
}
