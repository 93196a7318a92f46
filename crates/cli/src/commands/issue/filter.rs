//! The flags that choose and order issues, which lists, counts, exports and views share.

use anyhow::Result;
use muster_api::{Direction, IssueQuery, IssueSort, JsonObject, PropertyType, value_items};
use serde_json::{Value, json};
use uuid::Uuid;

use super::parse_reference;
use crate::flags::one_of;
use crate::resolve::{Among, Pair, infer, pair, pick};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Filter {
    /// Start from this saved view
    #[arg(long)]
    view: Option<String>,
    /// Only these statuses, separated by commas
    #[arg(long)]
    status: Option<String>,
    /// Only these categories, each with all its statuses, separated by commas
    #[arg(long)]
    category: Option<String>,
    /// Only these priorities, separated by commas
    #[arg(long)]
    priority: Option<String>,
    /// Only this member's or agent's, `me` or `none`; may be repeated
    #[arg(long, value_name = "NAME")]
    assignee: Vec<String>,
    /// The same, by whole id only
    #[arg(long, value_name = "ID", conflicts_with = "assignee")]
    assignee_id: Vec<Uuid>,
    /// Only those made by this member or agent, or `me`; may be repeated
    #[arg(long, value_name = "NAME")]
    creator: Vec<String>,
    /// Only this project's, or `none`; may be repeated
    #[arg(long)]
    project: Vec<String>,
    /// Only this issue's sub-issues, or `none`; may be repeated
    #[arg(long, value_name = "ISSUE", value_parser = parse_reference)]
    parent: Vec<String>,
    /// Only those with this label, or `none`; may be repeated
    #[arg(long)]
    label: Vec<String>,
    /// Only these stages or `none`, separated by commas
    #[arg(long)]
    stage: Option<String>,
    /// Only those with these models or `none`, separated by commas
    #[arg(long)]
    model: Option<String>,
    /// Only those whose title contains this
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A day, `none`, or a range such as 2030-01-01..2030-01-31 or ..today+7
    #[arg(long, value_name = "DAYS")]
    start_date: Option<String>,
    /// As --start-date
    #[arg(long, value_name = "DAYS")]
    due_date: Option<String>,
    /// A day or a range, of days in UTC or of times
    #[arg(long, value_name = "DAYS")]
    created: Option<String>,
    /// As --created
    #[arg(long, value_name = "DAYS")]
    updated: Option<String>,
    /// Only those that an agent is working on
    #[arg(long)]
    working: bool,
    /// Only those in review, blocked, or open with a notice
    #[arg(long)]
    needs_person: bool,
    /// Only those with this value, or with none if it is empty; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<Pair>,
    /// As --metadata; a number or a date can also be a range, FROM..TO
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    property: Vec<Pair>,
    /// The order; the board's if not given
    #[arg(long, value_name = "FIELD", value_parser = one_of::<IssueSort>(IssueSort::NAMES))]
    sort: Option<IssueSort>,
    /// The property or the metadata key to sort by
    #[arg(long, value_name = "NAME", requires = "sort")]
    sort_key: Option<String>,
    /// Which way to sort
    #[arg(long, value_parser = one_of::<Direction>(Direction::NAMES))]
    direction: Option<Direction>,
}

impl Filter {
    /// Each flag replaces what the view says about the same field.
    pub async fn query(mut self, session: &Session<'_>) -> Result<IssueQuery> {
        let saved = match &self.view {
            Some(view) => pick(view, session.client.views().await?)?.filter,
            None => IssueQuery::default(),
        };
        self.assignee.extend(self.assignee_id.iter().map(Uuid::to_string));
        let actor = async |name: &str| match name {
            "me" => Ok(name.to_owned()),
            _ => Ok(session.assignee(Among::PastAndPresent, name).await?.id.to_string()),
        };
        let project = async |title: &str| Ok(session.project_id(title).await?.to_string());
        let issue = async |key: &str| Ok(session.issue_id(key).await?.to_string());
        let label = async |name: &str| Ok(pick(name, session.client.labels().await?)?.id.to_string());
        let metadata = self.metadata.iter().map(|(key, text)| (key.clone(), metadata_value(text)));
        let sort_key = match (self.sort, self.sort_key) {
            (Some(IssueSort::Property), Some(name)) => Some(session.property(&name).await?.id.to_string()),
            (Some(_), key) => key,
            (None, _) => saved.sort_key,
        };
        Ok(IssueQuery {
            status: self.status.or(saved.status),
            status_category: self.category.or(saved.status_category),
            priority: self.priority.or(saved.priority),
            assignee_id: ids(&self.assignee, actor).await?.or(saved.assignee_id),
            creator_id: ids(&self.creator, actor).await?.or(saved.creator_id),
            project_id: ids(&self.project, project).await?.or(saved.project_id),
            parent_issue_id: ids(&self.parent, issue).await?.or(saved.parent_issue_id),
            label_id: ids(&self.label, label).await?.or(saved.label_id),
            stage: self.stage.or(saved.stage),
            model: self.model.or(saved.model),
            title: self.title.or(saved.title),
            start_date: self.start_date.or(saved.start_date),
            due_date: self.due_date.or(saved.due_date),
            created_at: self.created.or(saved.created_at),
            updated_at: self.updated.or(saved.updated_at),
            working: self.working.then_some(true).or(saved.working),
            needs_person: self.needs_person.then_some(true).or(saved.needs_person),
            metadata: object(metadata).or(saved.metadata),
            properties: object(properties(&self.property, session).await?).or(saved.properties),
            sort: self.sort.or(saved.sort),
            sort_key,
            direction: self.direction.or(saved.direction),
            ..saved
        })
    }
}

async fn ids(references: &[String], find: impl AsyncFn(&str) -> Result<String>) -> Result<Option<String>> {
    let mut ids = Vec::new();
    for reference in references.iter().filter(|reference| !reference.is_empty()) {
        ids.push(if reference == "none" { reference.clone() } else { find(reference).await? });
    }
    Ok((!ids.is_empty()).then(|| ids.join(",")))
}

/// Quotes make text of what would be a number or a boolean.
fn metadata_value(text: &str) -> Value {
    if text.is_empty() {
        Value::Null
    } else {
        serde_json::from_str(text).map_or_else(|_| infer(text), Value::String)
    }
}

async fn properties(pairs: &[Pair], session: &Session<'_>) -> Result<Vec<(String, Value)>> {
    let mut wanted = Vec::new();
    for (name, text) in pairs {
        let property = session.property(name).await?;
        let value = async |text| session.property_value(&property, text, Among::PastAndPresent).await;
        let is_ordered = matches!(property.kind, PropertyType::Number | PropertyType::Date);
        let value = match text.split_once("..").filter(|_| is_ordered) {
            Some((from, to)) => json!({"from": value(from).await?, "to": value(to).await?}),
            None => value(text).await?,
        };
        wanted.push((property.id.to_string(), value));
    }
    Ok(wanted)
}

/// Values that are given for the same key are alternatives.
fn object(wanted: impl IntoIterator<Item = (String, Value)>) -> Option<String> {
    let mut object = JsonObject::new();
    for (key, value) in wanted {
        let joined = object.get(&key).map(|earlier| [value_items(earlier), value_items(&value)].concat());
        object.insert(key, joined.map_or(value, Value::Array));
    }
    (!object.is_empty()).then(|| Value::Object(object).to_string())
}
