//! An imported issue's history.

use muster_api::{Action, ImportedActivity, SubjectType};
use serde_json::{Value, json};

use crate::events::Change;
use crate::imports::Replay;
use crate::imports::repeat::Brought;
use crate::{Error, Result, Tx, input, statuses};

const DETAIL_CHARS: usize = 2_000;

pub(crate) fn activity(
    tx: &mut Tx,
    replay: &mut Replay,
    activity: ImportedActivity,
) -> Result<Option<Brought>> {
    let ImportedActivity { issue_id, action, mut details } = activity;
    if !ImportedActivity::ACTIONS.contains(&action) {
        return Err(Error::invalid(format_args!("the action {action} cannot be imported")));
    }
    let Some(issue) = replay.issue(tx.db, issue_id)? else { return Ok(None) };
    let mut change = Change::new(SubjectType::Issue, issue.id, action);
    for side in ["from", "to"] {
        let value = details.remove(side).unwrap_or_default();
        let text = value.as_str().filter(|text| !text.is_empty()).map(|text| input::clip(text, DETAIL_CHARS));
        change = match action {
            Action::DescriptionUpdated | Action::SquadLeaderEvaluated => change,
            Action::AssigneeChanged => {
                let (kind, id) = (format!("{side}_type"), format!("{side}_id"));
                let who =
                    serde_json::from_value(json!({"type": details.get(&kind), "id": details.get(&id)})).ok();
                let (who_kind, who_id) = who.map(|who| replay.actor(tx, who)).transpose()?.flatten().unzip();
                change.with(&kind, who_kind).with(&id, who_id)
            }
            Action::StatusChanged => {
                let custom =
                    text.as_ref().and_then(|key| statuses::custom_name(tx.db, &replay.importer, key).ok()?);
                custom
                    .into_iter()
                    .fold(change.with(side, text), |it, name| it.with(&format!("{side}_name"), name))
            }
            _ => change.with(side, text),
        };
    }
    if action == Action::SquadLeaderEvaluated {
        for name in ["outcome", "reason"] {
            let text = details.get(name).and_then(Value::as_str).unwrap_or_default();
            change = change.with(name, input::clip(text, DETAIL_CHARS));
        }
    }
    change.record(tx, &replay.author)?;
    Ok(Some(Brought::new(issue.id)))
}
