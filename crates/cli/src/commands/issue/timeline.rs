use anyhow::Result;
use muster_api::{
    Action, AnyId, EvaluationOutcome, JsonObject, TimelineBody, TimelineEntry, TimelineQuery, Timestamp,
};
use serde_json::Value;

use super::Target;
use super::comment::readable;
use crate::flags::{self, one_of};
use crate::output::{IdStyle, Table, TableByDefault, human};
use crate::resolve::Actors;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// Leave comments out
    #[arg(long)]
    activity_only: bool,
    /// Only this kind of change; may be repeated
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Action>(Action::NAMES))]
    action: Vec<Action>,
    /// Only after this time, such as 2030-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = flags::timestamp)]
    since: Option<Timestamp>,
    /// Only the last N entries
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

impl Args {
    fn wants(&self, entry: &TimelineEntry) -> bool {
        let is_wanted_kind = match &entry.body {
            TimelineBody::Activity { action, .. } => self.action.is_empty() || self.action.contains(action),
            TimelineBody::Comment { .. } => self.action.is_empty() && !self.activity_only,
        };
        is_wanted_kind && self.since.is_none_or(|since| entry.created_at > since)
    }
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let (mut query, mut entries) = (TimelineQuery::default(), Vec::new());
    let tail = args.tail.unwrap_or(usize::MAX);
    loop {
        let page = session.client.timeline_where(&args.issue.key, &query).await?;
        query.before_seq = page.items.first().map(|oldest| oldest.seq);
        entries.splice(..0, page.items.into_iter().filter(|entry| args.wants(entry)));
        if !page.truncated || entries.len() >= tail {
            break;
        }
    }
    let entries = &entries[entries.len().saturating_sub(tail)..];
    args.output.show(&entries, table(entries, args.ids, session)).await
}

async fn table(entries: &[TimelineEntry], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let actors = session.names(entries.iter().flat_map(people)).await?;
    let mut table = Table::new(ids.full.then_some("ID").into_iter().chain(["WHEN", "WHO", "WHAT"]));
    for entry in entries {
        let what = match &entry.body {
            TimelineBody::Activity { action, details } => describe(*action, details, &actors),
            TimelineBody::Comment { content, comment_type, .. } => {
                format!("{comment_type}: {}", readable(*comment_type, content))
            }
        };
        let who = actors.name(Some(entry.actor_type), entry.actor_id);
        let id = ids.full.then(|| entry.id.to_string());
        let cells = id.into_iter().chain([human::when(entry.created_at), who, what]);
        match entry.body {
            TimelineBody::Activity { action: Action::SquadLeaderEvaluated | Action::WakeRefused, .. } => {
                table.wrapped_row(cells)
            }
            _ => table.row(cells),
        }
    }
    table.print_or("Nothing matches.")
}

fn people(entry: &TimelineEntry) -> impl Iterator<Item = AnyId> {
    let assignee = match &entry.body {
        TimelineBody::Activity { action: Action::AssigneeChanged, details } => new_assignee(details),
        _ => None,
    };
    entry.actor_id.into_iter().chain(assignee)
}

fn new_assignee(details: &JsonObject) -> Option<AnyId> {
    details.get("to_id")?.as_str()?.parse().ok().map(AnyId)
}

fn describe(action: Action, details: &JsonObject, actors: &Actors) -> String {
    let detail = |name| details.get(name).and_then(|value| value.as_str());
    let what = action.as_str().replace("task", "run").replace('_', " ");
    let value = |side: &str| match details.get(&format!("{side}_name")).or(details.get(side))? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    let what = detail("name")
        .or(detail("key"))
        .or(detail("identifier"))
        .map_or(what.clone(), |name| format!("{what} ({name})"));
    match (action, value("from"), value("to")) {
        (Action::AssigneeChanged, ..) => match new_assignee(details) {
            Some(id) => format!("assigned to {}", actors.name(None, Some(id))),
            None => "unassigned".to_owned(),
        },
        (Action::WakeRefused, ..) => detail("text").map_or(what, str::to_owned),
        (Action::SquadLeaderEvaluated, ..) => {
            let decision = match detail("outcome").and_then(|outcome| outcome.parse().ok()) {
                Some(EvaluationOutcome::Action) => "handed work out",
                Some(EvaluationOutcome::NoAction) => "handed no work out",
                Some(EvaluationOutcome::Failed) | None => "could not hand work out",
            };
            let reason = detail("reason").filter(|reason| !reason.is_empty());
            reason.map_or(decision.to_owned(), |reason| format!("{decision}: {reason}"))
        }
        (_, None, None) => what,
        (_, from, to) => {
            format!("{what}: {} → {}", from.as_deref().unwrap_or("none"), to.as_deref().unwrap_or("none"))
        }
    }
}
