//! An imported issue's fields, each set by the rules for any edit.

use std::collections::{BTreeSet, HashMap};

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, ImportKind, ImportedActor, ImportedIssue, IssueId, JsonObject, LabelId,
    ProjectId, StatusId, SubscriberReason, UpdateIssue, value_items,
};
use serde_json::{Value, json};

use crate::imports::{Replay, repeat};
use crate::issues::IssueRow;
use crate::issues::edit::{apply, blank};
use crate::store::Json;
use crate::store::schema::{self, subscribers};
use crate::subscribers::SubscriberRow;
use crate::{Db, Error, Result, Tx, input, labels};

/// Holds the key that an issue had, where it could not keep it.
const FORMER_KEY: &str = "imported_key";

/// For a field and a value as the source gives it, an issue that shows what came of it.
#[derive(Default)]
pub(crate) struct Accepted(HashMap<(Field, String), IssueRow>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Title,
    Description,
    Status,
    Priority,
    Assignee,
    Parent,
    Project,
    Position,
    Stage,
    StartDate,
    DueDate,
    Labels,
    Properties,
    Metadata,
    Subscribers,
}

impl Field {
    /// As they are declared, which is how their fingerprints are stored.
    pub const ALL: [Self; 15] = [
        Self::Title,
        Self::Description,
        Self::Status,
        Self::Priority,
        Self::Assignee,
        Self::Parent,
        Self::Project,
        Self::Position,
        Self::Stage,
        Self::StartDate,
        Self::DueDate,
        Self::Labels,
        Self::Properties,
        Self::Metadata,
        Self::Subscribers,
    ];

    /// What it is called, and the events that tell of a change to it.
    pub fn describe(self) -> (&'static str, &'static [Action]) {
        match self {
            Self::Title => ("title", &[Action::TitleChanged]),
            Self::Description => ("description", &[Action::DescriptionUpdated]),
            Self::Status => ("status", &[Action::StatusChanged]),
            Self::Priority => ("priority", &[Action::PriorityChanged]),
            Self::Assignee => ("assignee", &[Action::AssigneeChanged]),
            Self::Parent => ("parent", &[Action::ParentChanged]),
            Self::Project => ("project", &[Action::ProjectChanged]),
            Self::Position => ("position", &[Action::Updated, Action::StatusChanged]),
            Self::Stage => ("stage", &[Action::StageChanged]),
            Self::StartDate => ("start date", &[Action::StartDateChanged]),
            Self::DueDate => ("due date", &[Action::DueDateChanged]),
            Self::Labels => ("set of labels", &[Action::LabelAdded, Action::LabelRemoved]),
            Self::Properties => ("set of properties", &[Action::PropertyChanged]),
            Self::Metadata => ("metadata", &[Action::MetadataChanged]),
            // Only ever added to.
            Self::Subscribers => ("list of subscribers", &[]),
        }
    }

    /// For those that take queries to check, and come out the same for every issue.
    fn copier(self) -> Option<fn(&IssueRow, &mut IssueRow)> {
        Some(match self {
            Self::Status => |from, to| (to.status, to.category) = (from.status.clone(), from.category),
            Self::Assignee => {
                |from, to| (to.assignee_type, to.assignee_id) = (from.assignee_type, from.assignee_id)
            }
            Self::Project => |from, to| to.project_id = from.project_id,
            Self::Labels => |from, to| to.labels = from.labels.clone(),
            Self::Properties => |from, to| to.properties = from.properties.clone(),
            _ => return None,
        })
    }

    pub fn of(self, issue: &ImportedIssue) -> Value {
        match self {
            Self::Title => json!(issue.title),
            Self::Description => json!(issue.description),
            Self::Status => json!((issue.status_category, issue.status_id)),
            Self::Priority => json!(issue.priority),
            Self::Assignee => json!(issue.assignee),
            Self::Parent => json!(issue.parent_issue_id),
            Self::Project => json!(issue.project_id),
            Self::Position => json!(issue.position),
            Self::Stage => json!(issue.stage),
            Self::StartDate => json!(issue.start_date),
            Self::DueDate => json!(issue.due_date),
            Self::Labels => json!(issue.label_ids),
            Self::Properties => json!(issue.properties),
            Self::Metadata => json!(issue.metadata),
            Self::Subscribers => json!(issue.subscribers),
        }
    }
}

/// Sets one field by the rules for any edit, or leaves it out with a remark. Gives the field back if
/// any of it was left out.
pub(super) fn take(
    tx: &mut Tx,
    replay: &mut Replay,
    issue: &mut IssueRow,
    given: &ImportedIssue,
    field: Field,
) -> Result<Option<Field>> {
    let shared = field.copier().map(|copy| (copy, (field, field.of(given).to_string())));
    if let Some((copy, value)) = &shared
        && let Some(example) = replay.learnt.values.0.get(value)
    {
        copy(example, issue);
        return Ok(None);
    }
    let (what, said) = (format!("its {}", field.describe().0), replay.remarks.len());
    let edits = edits(tx, replay, issue, given, field);
    for edit in replay.tolerate(&what, edits)?.unwrap_or_default() {
        let edited = apply(tx.db, &replay.importer, issue, edit);
        if let Some(edited) = replay.tolerate(&what, edited)? {
            *issue = edited;
        }
    }
    if let Some((copy, value)) = shared.filter(|_| replay.remarks.len() == said) {
        let mut example = blank(&replay.importer, 0, tx.now);
        copy(issue, &mut example);
        replay.learnt.values.0.insert(value, example);
    }
    Ok(replay.remarks[said..].iter().any(|remark| repeat::is_omission(remark)).then_some(field))
}

/// Several, where one value that is refused should not take the others with it.
fn edits(
    tx: &mut Tx,
    replay: &mut Replay,
    issue: &mut IssueRow,
    given: &ImportedIssue,
    field: Field,
) -> Result<Vec<UpdateIssue>> {
    let mut edit = UpdateIssue::default();
    match field {
        Field::Title => edit.title = Some(replay.line("title", &given.title, input::TITLE_CHARS)),
        Field::Description => {
            let overlong_title = given.title.chars().nth(input::TITLE_CHARS).map(|_| given.title.as_str());
            let text =
                Vec::from_iter(overlong_title.into_iter().chain(given.description.as_deref())).join("\n\n");
            edit.description = Some(Some(replay.markdown(tx.db, "description", &text, input::BODY_CHARS)?));
        }
        Field::Status => {
            issue.move_to(given.status_category);
            edit.status = given.status_id.map(|id| status_key(tx.db, replay, id)).transpose()?.flatten();
        }
        Field::Priority => edit.priority = Some(given.priority),
        Field::Assignee => {
            let (kind, id) = given.assignee.map(|who| replay.required_actor(tx, who)).transpose()?.unzip();
            (edit.assignee_type, edit.assignee_id) = (Some(kind), Some(id));
        }
        Field::Parent => {
            let parent = given.parent_issue_id.map(|id| replay.required(tx.db, ImportKind::Issue, id));
            edit.parent_issue_id = Some(parent.transpose()?.map(IssueId));
        }
        Field::Project => {
            let project = given.project_id.map(|id| replay.required(tx.db, ImportKind::Project, id));
            edit.project_id = Some(project.transpose()?.map(ProjectId));
        }
        Field::Position => issue.position = input::within("position", given.position, -1e15..=1e15)?,
        Field::Stage => edit.stage = Some(given.stage),
        Field::StartDate => edit.start_date = Some(given.start_date.clone()),
        Field::DueDate => edit.due_date = Some(given.due_date.clone()),
        Field::Labels => {
            let mut wanted = BTreeSet::new();
            for &label in &given.label_ids {
                let label = replay.required(tx.db, ImportKind::Label, label);
                wanted.extend(replay.tolerate("a label", label)?.map(LabelId));
            }
            let remaining = labels::among(tx.db, &replay.importer, &wanted)?;
            edit.label_ids = Some(remaining.iter().map(|label| label.id).collect());
        }
        Field::Properties => {
            issue.properties = Json::new(JsonObject::new());
            let mut edits = Vec::new();
            for (property, value) in &given.properties {
                let values = property_value(tx, replay, property, value);
                let properties = replay.tolerate("a property's value", values)?;
                edits.push(UpdateIssue { properties, ..UpdateIssue::default() });
            }
            return Ok(edits);
        }
        Field::Metadata => {
            issue.metadata = Json::new(JsonObject::new());
            let has_new_key =
                !given.identifier.eq_ignore_ascii_case(&replay.importer.issue_key(issue.number));
            let former_key = has_new_key.then(|| (FORMER_KEY.to_owned(), json!(given.identifier)));
            let edit = |entry| UpdateIssue {
                metadata: Some(JsonObject::from_iter([entry])),
                ..UpdateIssue::default()
            };
            return Ok(former_key.into_iter().chain(given.metadata.clone()).map(edit).collect());
        }
        Field::Subscribers => subscribe(tx, replay, issue, given)?,
    }
    Ok(vec![edit])
}

/// `None` if the status has been deleted here, which left its issues in their category.
fn status_key(db: &mut Db, replay: &Replay, source: AnyId) -> Result<Option<String>> {
    let status = schema::statuses::table.find(StatusId(replay.required(db, ImportKind::Status, source)?));
    Ok(status.select(schema::statuses::key).get_result(db).optional()?)
}

/// The one entry of an edit's `properties`.
fn property_value(tx: &mut Tx, replay: &Replay, property: &str, value: &Value) -> Result<JsonObject> {
    let id = |text: &str| text.parse().map(AnyId).map_err(|_| Error::invalid("it names no id"));
    let property = muster_api::PropertyId(replay.required(tx.db, ImportKind::Property, id(property)?)?);
    let kind = crate::properties::get(tx.db, &replay.importer, property)?.kind;
    let mut items = Vec::new();
    for item in value_items(value) {
        let text = item.as_str().unwrap_or_default();
        let actor = text.split_once(':').and_then(|(kind, id)| Some((kind.parse().ok()?, id)));
        items.push(match actor.filter(|_| kind.names_actors()) {
            Some((kind, source)) => {
                json!(format!(
                    "{kind}:{}",
                    replay.required_actor(tx, ImportedActor { kind, id: id(source)? })?.1
                ))
            }
            None if kind.has_options() => json!(replay.required(tx.db, ImportKind::Option, id(text)?)?),
            None => item.clone(),
        });
    }
    let value = if kind.holds_many() { items.into() } else { items.pop().unwrap_or_default() };
    Ok(JsonObject::from_iter([(property.to_string(), value)]))
}

/// Whoever has a row here has chosen for themselves, or is following already.
fn subscribe(tx: &mut Tx, replay: &mut Replay, issue: &IssueRow, given: &ImportedIssue) -> Result<()> {
    let mut wanted = Vec::new();
    for subscriber in &given.subscribers {
        let who = replay.actor(tx, subscriber.who)?;
        wanted.extend(who.map(|who| (who, subscriber.reason, true, subscriber.created_at)));
    }
    if issue.creator_type == ActorType::Member {
        // A creator follows unless a row says otherwise.
        wanted.push((
            (issue.creator_type, issue.creator_id),
            SubscriberReason::Creator,
            false,
            issue.created_at,
        ));
    }
    let rows = subscribers::table.filter(subscribers::issue_id.eq(issue.id));
    let mut settled: Vec<AnyId> =
        if replay.is_repeat { rows.select(subscribers::user_id).load(tx.db)? } else { Vec::new() };
    for ((kind, id), reason, subscribed, created_at) in wanted {
        if !settled.contains(&id) {
            settled.push(id);
            replay.unwritten.subscribers.push(SubscriberRow {
                issue_id: issue.id,
                user_id: id,
                user_type: kind,
                workspace_id: issue.workspace_id,
                reason,
                subscribed,
                created_at,
            });
        }
    }
    Ok(())
}
