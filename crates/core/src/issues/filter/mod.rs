//! Which issues a list holds.

mod among;
mod parse;
#[cfg(test)]
mod plans;

use std::ops::Range;

use diesel::dsl::{exists, not, sql};
use diesel::prelude::*;
use diesel::sql_types::Bool;
use muster_api::{ActorType, AnyId, IssueId, ProjectId, RunStatus, Timestamp, WorkspaceId};

use self::among::Among;
use super::counts;
use super::values::{Field, Key};
use crate::store::Backend;
use crate::store::schema::{issue_values as values, issues, runs};
use crate::{Actor, Db, Result};

pub(super) type Rows<'a> = issues::BoxedQuery<'a, Backend>;
type Condition<'a> = Box<dyn BoxableExpression<issues::table, Backend, SqlType = Bool> + 'a>;

/// So few issues are sorted sooner than they are found in an index of the order.
const FEW: i64 = 1_000;

/// The conditions of two partial indexes, which a bound value would not match.
const UNLABELLED: &str = "labels = '[]'";
const NEEDS_PERSON: &str = "(category IN ('in_review', 'blocked') \
    OR (notice IS NOT NULL AND category NOT IN ('done', 'cancelled')))";

#[derive(Debug, Clone)]
pub(crate) struct Filter {
    pub(super) workspace: WorkspaceId,
    pub(super) tests: Vec<Test>,
    /// How many pass, once they have been counted. The planner cannot know.
    total: Option<i64>,
}

#[derive(Debug, Clone)]
pub(crate) enum Test {
    Number(Vec<i64>),
    Status(Vec<String>),
    Priority(Vec<i32>),
    Assignee(Choice<AnyId>),
    AssigneeType(ActorType),
    Creator(Vec<AnyId>),
    Project(Choice<ProjectId>),
    Parent(Choice<IssueId>),
    Stage(Choice<i32>),
    Model(Choice<String>),
    /// A `LIKE` pattern.
    Title(String),
    /// A range with both its ends, or no date.
    Start(Option<(String, String)>),
    Due(Option<(String, String)>),
    Created(Range<Timestamp>),
    Updated(Range<Timestamp>),
    Working(bool),
    NeedsPerson(bool),
    Holds(Field, Choice<Key>),
    HoldsBetween(Field, Key, Key),
    Lacks(Field, Vec<Key>),
}

/// Any of the values or, with `none`, no value.
#[derive(Debug, Clone)]
pub(crate) struct Choice<T> {
    pub values: Vec<T>,
    pub none: bool,
}

impl<T> Choice<T> {
    pub fn of(value: T) -> Self {
        Self { values: vec![value], none: false }
    }

    pub(super) fn exactly(value: Option<T>) -> Self {
        Self { none: value.is_none(), values: Vec::from_iter(value) }
    }
}

macro_rules! chosen {
    ($rows:expr, $column:expr, $choice:expr) => {
        match ($choice.none, &$choice.values) {
            (false, values) => any_of!($rows, $column, values),
            (true, values) if values.is_empty() => $rows.filter($column.is_null()),
            (true, values) => $rows.filter($column.eq_any(values).or($column.is_null())),
        }
    };
}

macro_rules! dated {
    ($rows:expr, $column:expr, $range:expr) => {
        match $range {
            Some((first, last)) => $rows.filter($column.ge(first).and($column.le(last))),
            None => $rows.filter($column.is_null()),
        }
    };
}

impl Filter {
    pub fn everything(actor: &Actor) -> Self {
        Self { workspace: actor.workspace(), tests: Vec::new(), total: None }
    }

    pub fn and(mut self, test: Test) -> Self {
        self.tests.push(test);
        self
    }

    pub(super) fn passed_by(self, total: i64) -> Self {
        Self { total: Some(total), ..self }
    }

    /// Whether to find all that pass and sort them, as walking in order would pass many that do not.
    pub(super) fn is_narrow(&self) -> bool {
        !self.tests.is_empty() && self.total.is_some_and(|total| total <= FEW)
    }

    fn is_broad(&self) -> bool {
        self.total.is_some_and(|total| total > FEW)
    }

    /// Whether it asks for one status, and at most one priority, which an index has in the manual order.
    pub(super) fn is_plain(&self) -> bool {
        match &self.tests[..] {
            [Test::Status(keys)] => keys.len() == 1,
            [Test::Status(keys), Test::Priority(ranks)] => keys.len() == 1 && ranks.len() == 1,
            _ => false,
        }
    }

    pub fn count(&self, db: &mut Db) -> Result<i64> {
        match counts::total(db, self)? {
            Some(total) => Ok(total),
            None => Ok(self.rows().count().get_result(db)?),
        }
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        self.tests.iter().fold(self.all(), |rows, test| self.narrow(rows, test))
    }

    fn all<'a>(&self) -> Rows<'a> {
        issues::table.filter(issues::workspace_id.eq(self.workspace)).into_boxed()
    }

    /// The index's rows for one field, of the issues that pass.
    pub(super) fn values(&self, field: &Field) -> values::BoxedQuery<'_, Backend> {
        let all = self.all_values(field);
        if self.tests.is_empty() {
            all
        } else if self.is_broad() {
            all.filter(Among(values::number + 0, self.rows().select(issues::number)))
        } else {
            all.filter(Among(values::number, self.rows().select(issues::number)))
        }
    }

    fn narrow<'a>(&'a self, rows: Rows<'a>, test: &'a Test) -> Rows<'a> {
        match test {
            Test::Number(numbers) => rows.filter(issues::number.eq_any(numbers)),
            Test::Status(keys) => any_of!(rows, issues::status, keys),
            Test::Priority(ranks) => any_of!(rows, issues::priority, ranks),
            Test::Assignee(choice) => chosen!(rows, issues::assignee_id, choice),
            Test::AssigneeType(kind) => rows.filter(issues::assignee_type.eq(kind)),
            Test::Creator(ids) => any_of!(rows, issues::creator_id, ids),
            Test::Project(choice) => chosen!(rows, issues::project_id, choice),
            Test::Parent(choice) => chosen!(rows, issues::parent_id, choice),
            Test::Stage(choice) => chosen!(rows, issues::stage, choice),
            Test::Model(choice) => chosen!(rows, issues::model, choice),
            Test::Title(pattern) => {
                let titled = issues::title_key.like(pattern).escape('\\');
                // With nothing else to go by, the index of titles is less to read than the issues are.
                if self.tests.len() == 1 && self.is_narrow() {
                    rows.filter(Among(issues::number, self.all().filter(titled).select(issues::number)))
                } else {
                    rows.filter(titled)
                }
            }
            Test::Start(range) => dated!(rows, issues::start_date, range),
            Test::Due(range) => dated!(rows, issues::due_date, range),
            Test::Created(range) => {
                rows.filter(issues::created_at.ge(range.start).and(issues::created_at.lt(range.end)))
            }
            Test::Updated(range) => {
                rows.filter(issues::updated_at.ge(range.start).and(issues::updated_at.lt(range.end)))
            }
            Test::Working(wanted) => rows.filter(when(*wanted, self.is_worked_on())),
            Test::NeedsPerson(wanted) => rows.filter(when(*wanted, Box::new(sql::<Bool>(NEEDS_PERSON)))),
            Test::Holds(field, choice) => rows.filter(self.holds(field, choice)),
            Test::HoldsBetween(field, low, high) => {
                let between =
                    self.all_values(field).filter(values::value.ge(low).and(values::value.le(high)));
                rows.filter(self.has_one_of(between))
            }
            Test::Lacks(field, keys) => {
                let held = own_values(self.workspace, field.name()).filter(values::value.eq_any(keys));
                rows.filter(not(exists(held)))
            }
        }
    }

    fn holds<'a>(&self, field: &Field, choice: &'a Choice<Key>) -> Condition<'a> {
        let holders = any_of!(self.all_values(field), values::value, choice.values);
        let some = self.has_one_of(holders);
        let none: Condition = match field {
            Field::Label => Box::new(sql::<Bool>(UNLABELLED)),
            _ => Box::new(not(exists(own_values(self.workspace, field.name())))),
        };
        match (choice.none, choice.values.is_empty()) {
            (false, _) => some,
            (true, true) => none,
            (true, false) => Box::new(some.or(none)),
        }
    }

    fn has_one_of<'a>(&self, held: values::BoxedQuery<'a, Backend>) -> Condition<'a> {
        let numbers = held.select(values::number);
        if self.is_broad() {
            // No index serves a sum, so the planner walks in order instead of fetching every holder.
            Box::new(Among(issues::number + 0, numbers))
        } else {
            Box::new(Among(issues::number, numbers))
        }
    }

    fn all_values<'a>(&self, field: &Field) -> values::BoxedQuery<'a, Backend> {
        values::table
            .filter(values::workspace_id.eq(self.workspace).and(values::field.eq(field.name())))
            .into_boxed()
    }

    /// By number, which every index of issues holds.
    fn is_worked_on(&self) -> Condition<'static> {
        let worked = diesel::alias!(issues as worked);
        let numbers = runs::table
            .inner_join(worked.on(worked.field(issues::id).nullable().eq(runs::issue_id)))
            .filter(runs::workspace_id.eq(self.workspace).and(runs::status.eq_any(RunStatus::LEASED)))
            .select(worked.field(issues::number))
            .into_boxed();
        Box::new(Among(issues::number, numbers))
    }
}

/// For a subquery: what the outer query's issue holds in a field.
#[diesel::dsl::auto_type]
pub(super) fn own_values(workspace: WorkspaceId, name: String) -> _ {
    values::table.filter(
        values::workspace_id.eq(workspace).and(values::number.eq(issues::number)).and(values::field.eq(name)),
    )
}

fn when(wanted: bool, condition: Condition<'_>) -> Condition<'_> {
    if wanted { condition } else { Box::new(not(condition)) }
}
