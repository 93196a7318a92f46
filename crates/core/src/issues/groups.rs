//! The lanes of a board, and how many issues each has.

use std::collections::HashMap;
use std::hash::Hash;

use diesel::prelude::*;
use muster_api::{AnyId, Grouping, IssueGroup, IssueGroups, IssueQuery, Priority, ProjectId, Property};
use serde_json::Value;

use super::counts::{self, Cell};
use super::filter::{Choice, Filter, Test};
use super::frequencies::Frequencies;
use super::teammates;
use super::values::{Field, Key, label_key};
use crate::store::schema::{issue_values as values, issues};
use crate::{Actor, Db, Result, events, labels, projects, statuses};

/// A group, and what picks out its issues.
pub(super) struct Lane {
    pub group: IssueGroup,
    pub test: Test,
}

impl Lane {
    /// `None` is the lane of the issues that have no value.
    fn new(named: Option<(String, String)>, total: i64, test: Test) -> Self {
        let (key, name) = named.unwrap_or_else(|| ("none".to_owned(), "None".to_owned()));
        Self { group: IssueGroup { key, name, total }, test }
    }
}

pub fn groups(db: &mut Db, actor: &Actor, by: Grouping, query: &IssueQuery) -> Result<IssueGroups> {
    let filter = Filter::parse(db, actor, query)?;
    let seq = events::latest(db, actor)?;
    let groups: Vec<_> = lanes(db, actor, &filter, by)?.into_iter().map(|lane| lane.group).collect();
    let total = match by {
        Grouping::Label => filter.count(db)?,
        _ => groups.iter().map(|group| group.total).sum(),
    };
    Ok(IssueGroups { groups, total, seq })
}

macro_rules! tally {
    ($db:expr, $rows:expr, $column:expr, $kind:ty) => {
        sum(Frequencies($rows.select($column)).load::<($kind, i64)>($db)?)
    };
}

/// The lanes that have issues, in order, with "none" last.
pub(super) fn lanes(db: &mut Db, actor: &Actor, filter: &Filter, by: Grouping) -> Result<Vec<Lane>> {
    let mut lanes = match by {
        Grouping::Status => {
            let totals = match counted(db, filter, |cell| cell.status.clone())? {
                Some(totals) => totals,
                None => tally!(db, filter.rows(), issues::status, String),
            };
            let lane = |muster_api::Status { key, name, .. }| {
                let total = totals.get(&key).copied().unwrap_or(0);
                Lane::new(Some((key.clone(), name)), total, Test::Status(vec![key]))
            };
            statuses::all(db, actor)?.into_iter().map(lane).collect()
        }
        Grouping::Priority => {
            let totals = match counted(db, filter, |cell| cell.priority)? {
                Some(totals) => totals,
                None => tally!(db, filter.rows(), issues::priority, i32),
            };
            let lane = |priority: &Priority| {
                let total = totals.get(&priority.rank()).copied().unwrap_or(0);
                Lane::new(
                    Some((priority.to_string(), priority.to_string())),
                    total,
                    Test::Priority(vec![priority.rank()]),
                )
            };
            Priority::ALL.iter().rev().map(lane).collect()
        }
        Grouping::Project => {
            let totals = match counted(db, filter, Cell::project)? {
                Some(totals) => totals,
                None => tally!(db, filter.rows(), issues::project_id, Option<ProjectId>),
            };
            by_name(totals, &projects::titles(db, actor)?, |id| Test::Project(Choice::exactly(id)))
        }
        Grouping::Assignee => {
            let totals = tally!(db, filter.rows(), issues::assignee_id, Option<AnyId>);
            by_name(totals, &teammates(db, actor)?, |id| Test::Assignee(Choice::exactly(id)))
        }
        Grouping::Creator => {
            let totals = tally!(db, filter.rows(), issues::creator_id.nullable(), Option<AnyId>);
            by_name(totals, &teammates(db, actor)?, |id| Test::Creator(Vec::from_iter(id)))
        }
        Grouping::Label => {
            let labels = labels::list(db, actor)?.labels;
            let totals = if filter.tests.is_empty() {
                sum(labels.iter().map(|label| (label_key(label.id), label.usage_count)))
            } else {
                tally!(db, filter.values(&Field::Label), values::value, Key)
            };
            let labels =
                labels.into_iter().map(|label| (label_key(label.id), label.id.to_string(), label.name));
            holding(db, filter, Field::Label, &totals, labels)?
        }
    };
    lanes.retain(|lane| lane.group.total > 0);
    Ok(lanes)
}

/// For a property that holds options, which keep their order, or actors.
pub(super) fn property_lanes(
    db: &mut Db,
    actor: &Actor,
    filter: &Filter,
    property: &Property,
) -> Result<Vec<Lane>> {
    let field = Field::Property(property.id);
    let options = property.config.options.iter();
    let mut choices: Vec<_> = options.map(|option| (option.id.to_string(), option.name.clone())).collect();
    if property.kind.names_actors() {
        let names = teammates(db, actor)?;
        let held: Vec<Key> = filter.values(&field).select(values::value).distinct().load(db)?;
        let held = held.iter().map(|key| String::from_utf8_lossy(&key[1..]).into_owned());
        choices.extend(
            held.map(|text| (text.clone(), property.display(&text.into(), |id| names.get(&id).cloned()))),
        );
        choices.sort_by_cached_key(|(text, name)| (name.to_lowercase(), text.clone()));
    }
    let choices =
        choices.into_iter().map(|(text, name)| (field.key(&Value::from(text.as_str())), text, name));
    let totals = tally!(db, filter.values(&field), values::value, Key);
    let mut lanes = holding(db, filter, field.clone(), &totals, choices)?;
    lanes.retain(|lane| lane.group.total > 0);
    Ok(lanes)
}

fn holding(
    db: &mut Db,
    filter: &Filter,
    field: Field,
    totals: &HashMap<Key, i64>,
    choices: impl Iterator<Item = (Key, String, String)>,
) -> Result<Vec<Lane>> {
    let holds = |key| Test::Holds(field.clone(), Choice::exactly(key));
    let rest = Lane::new(None, filter.clone().and(holds(None)).count(db)?, holds(None));
    let lanes = choices.map(|(key, id, name)| {
        Lane::new(Some((id, name)), totals.get(&key).copied().unwrap_or(0), holds(Some(key)))
    });
    Ok(lanes.chain([rest]).collect())
}

fn by_name<Id: Copy + Eq + Hash + ToString>(
    totals: HashMap<Option<Id>, i64>,
    names: &HashMap<Id, String>,
    test: impl Fn(Option<Id>) -> Test,
) -> Vec<Lane> {
    let named =
        |id: Id| (id.to_string(), names.get(&id).map_or("A former member", String::as_str).to_owned());
    let mut lanes: Vec<_> =
        totals.into_iter().map(|(id, total)| Lane::new(id.map(named), total, test(id))).collect();
    lanes.sort_by_cached_key(|Lane { group, .. }| {
        (group.key == "none", group.name.to_lowercase(), group.key.clone())
    });
    lanes
}

fn counted<K: Eq + Hash>(
    db: &mut Db,
    filter: &Filter,
    key: fn(&Cell) -> K,
) -> Result<Option<HashMap<K, i64>>> {
    Ok(counts::cells(db, filter)?.map(|cells| sum(cells.iter().map(|cell| (key(cell), cell.issues.into())))))
}

fn sum<K: Eq + Hash>(counts: impl IntoIterator<Item = (K, i64)>) -> HashMap<K, i64> {
    let mut totals = HashMap::new();
    for (key, count) in counts {
        *totals.entry(key).or_default() += count;
    }
    totals
}
