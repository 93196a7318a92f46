//! Issues as CSV, made a chunk at a time so that no export holds a connection or its whole text.

use std::collections::HashMap;

use diesel::prelude::*;
use jiff::tz::TimeZone;
use muster_api::{AnyId, Issue, IssueId, IssueQuery, ProjectId, Property};
use serde_json::Value;

use super::filter::Filter;
use super::{Sort, numbered, teammates, views};
use crate::spreadsheet::{self, text, time};
use crate::store::schema::issues;
use crate::{Actor, Db, Result, projects, properties, statuses};

const CHUNK: usize = 200;

const HEADINGS: [&str; 17] = [
    "Key",
    "Title",
    "Status",
    "Category",
    "Priority",
    "Assignee",
    "Creator",
    "Project",
    "Parent",
    "Stage",
    "Labels",
    "Start date",
    "Due date",
    "Created",
    "Updated",
    "Description",
    "Metadata",
];

/// The issues that passed a filter at one moment.
pub struct Export {
    numbers: std::vec::IntoIter<i64>,
    people: HashMap<AnyId, String>,
    projects: HashMap<ProjectId, String>,
    statuses: HashMap<String, String>,
    properties: Vec<Property>,
}

impl Export {
    /// Every issue that passes, unless the query has a `limit` or an `offset`.
    pub fn begin(db: &mut Db, actor: &Actor, query: &IssueQuery) -> Result<Self> {
        let filter = Filter::parse(db, actor, query)?;
        let numbers = Sort::parse(db, actor, query)?.numbers(db, actor, &filter)?.into_iter();
        let numbers =
            numbers.skip(query.offset.unwrap_or(0) as usize).take(query.limit.unwrap_or(u32::MAX) as usize);
        Ok(Self {
            numbers: Vec::from_iter(numbers).into_iter(),
            people: teammates(db, actor)?,
            projects: projects::titles(db, actor)?,
            statuses: statuses::all(db, actor)?.into_iter().map(|status| (status.key, status.name)).collect(),
            properties: properties::all(db, actor)?,
        })
    }

    pub fn heading(&self) -> Result<Vec<u8>> {
        let names = HEADINGS.into_iter().chain(self.properties.iter().map(|property| property.name.as_str()));
        spreadsheet::heading(names)
    }

    pub fn next_rows(&mut self, db: &mut Db, actor: &Actor) -> Result<Option<Vec<u8>>> {
        let numbers: Vec<_> = self.numbers.by_ref().take(CHUNK).collect();
        if numbers.is_empty() {
            return Ok(None);
        }
        let rows = numbered(db, actor, &numbers)?;
        let parents: Vec<_> = rows.iter().filter_map(|row| row.parent_id).collect();
        let parents = issues::table.filter(issues::id.eq_any(parents)).select((issues::id, issues::number));
        let parents: HashMap<IssueId, i64> = parents.load(db)?.into_iter().collect();
        let rows = views(db, actor, rows)?.into_iter().map(|issue| {
            let parent = issue.parent_issue_id.and_then(|id| parents.get(&id));
            self.row(issue, parent.map(|number| actor.issue_key(*number)))
        });
        spreadsheet::rows(rows).map(Some)
    }

    fn row(&self, issue: Issue, parent: Option<String>) -> Vec<String> {
        let person = |id: AnyId| self.people.get(&id).cloned();
        let labels: Vec<_> = issue.labels.iter().map(|label| label.name.as_str()).collect();
        let cells: [_; HEADINGS.len()] = [
            Some(issue.identifier),
            Some(issue.title),
            self.statuses.get(&issue.status).cloned(),
            Some(issue.status_category.to_string()),
            Some(issue.priority.to_string()),
            issue.assignee_id.and_then(person),
            person(issue.creator_id),
            issue.project_id.and_then(|id| self.projects.get(&id).cloned()),
            parent,
            issue.stage.map(|stage| stage.to_string()),
            Some(labels.join(", ")),
            issue.start_date,
            issue.due_date,
            Some(time(issue.created_at, &TimeZone::UTC)),
            Some(time(issue.updated_at, &TimeZone::UTC)),
            issue.description,
            (!issue.metadata.is_empty()).then(|| Value::Object(issue.metadata).to_string()),
        ];
        let values =
            self.properties.iter().map(|property| match issue.properties.get(&property.id.to_string()) {
                None => String::new(),
                Some(Value::Number(number)) => number.to_string(),
                Some(value) => text(property.display(value, person)),
            });
        cells.into_iter().map(|cell| text(cell.unwrap_or_default())).chain(values).collect()
    }
}
