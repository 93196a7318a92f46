//! The order of a list. It is a row of stretches that an index can each supply in order, such as the
//! issues with a due date and then those without.

use diesel::prelude::*;
use muster_api::{Direction, Grouping, IssueQuery, IssueSort, Priority, Property};

use super::filter::{Choice, Filter, Rows, Test};
use super::groups::{self, Lane};
use super::values::Field;
use super::{IssueRow, metadata, numbered};
use crate::store::schema::{issue_values as values, issues};
use crate::{Actor, Db, Error, Result, properties};

pub(crate) struct Sort {
    by: By,
    direction: Direction,
}

enum By {
    Column(Column),
    Lanes(Grouping),
    Choices(Box<Property>),
    Value(Field),
}

#[derive(Clone, Copy)]
enum Column {
    Position,
    Number,
    Title,
    Updated,
    Active,
    Priority,
    Start,
    Due,
    Stage,
    Cost,
}

struct Stretch {
    filter: Filter,
    order: Order,
    direction: Direction,
}

enum Order {
    /// The issues that have a value in it.
    Column(Column),
    /// The issues that have none, by number.
    Without(Column),
    Value(Field),
}

impl Sort {
    pub fn parse(db: &mut Db, actor: &Actor, query: &IssueQuery) -> Result<Self> {
        let sort = query.sort.unwrap_or_default();
        let key = || {
            query
                .sort_key
                .as_deref()
                .ok_or_else(|| Error::invalid(format_args!("sort={sort} needs a sort_key")))
        };
        let by = match sort {
            IssueSort::Metadata => By::Value(Field::Metadata(metadata::key(key()?)?.to_owned())),
            IssueSort::Property => match properties::named_in(db, actor, "sort_key", key()?)? {
                property if property.kind.has_options() || property.kind.names_actors() => {
                    By::Choices(property.into())
                }
                property => By::Value(Field::Property(property.id)),
            },
            _ if query.sort_key.is_some() => {
                return Err(Error::invalid("sort_key goes with sort=property or sort=metadata"));
            }
            IssueSort::Position => By::Column(Column::Position),
            IssueSort::Title => By::Column(Column::Title),
            IssueSort::CreatedAt => By::Column(Column::Number),
            IssueSort::UpdatedAt => By::Column(Column::Updated),
            IssueSort::LastActivityAt => By::Column(Column::Active),
            IssueSort::StartDate => By::Column(Column::Start),
            IssueSort::DueDate => By::Column(Column::Due),
            IssueSort::Priority => By::Column(Column::Priority),
            IssueSort::Stage => By::Column(Column::Stage),
            IssueSort::Cost => By::Column(Column::Cost),
            IssueSort::Status => By::Lanes(Grouping::Status),
            IssueSort::Assignee => By::Lanes(Grouping::Assignee),
            IssueSort::Creator => By::Lanes(Grouping::Creator),
            IssueSort::Project => By::Lanes(Grouping::Project),
            IssueSort::Label => By::Lanes(Grouping::Label),
        };
        Ok(Self { by, direction: query.direction.unwrap_or_default() })
    }

    pub(super) fn page(
        &self,
        db: &mut Db,
        actor: &Actor,
        filter: &Filter,
        mut offset: i64,
        limit: i64,
    ) -> Result<Vec<IssueRow>> {
        let mut page = Vec::new();
        for stretch in self.stretches(db, actor, filter)? {
            let rows = stretch.page(db, actor, offset, limit - page.len() as i64)?;
            offset = if rows.is_empty() && offset > 0 { (offset - stretch.count(db)?).max(0) } else { 0 };
            page.extend(rows);
            if page.len() as i64 == limit {
                break;
            }
        }
        Ok(page)
    }

    /// The number of every issue that passes, in order.
    pub(super) fn numbers(&self, db: &mut Db, actor: &Actor, filter: &Filter) -> Result<Vec<i64>> {
        let mut numbers = Vec::new();
        for stretch in self.stretches(db, actor, filter)? {
            numbers.extend(stretch.numbers(db, 0, i64::MAX)?);
        }
        Ok(numbers)
    }

    fn stretches(&self, db: &mut Db, actor: &Actor, filter: &Filter) -> Result<Vec<Stretch>> {
        let stretch = |filter, order| Stretch { filter, order, direction: self.direction };
        Ok(match self.by {
            By::Column(column @ (Column::Start | Column::Due | Column::Stage | Column::Cost)) => {
                vec![
                    stretch(filter.clone(), Order::Column(column)),
                    stretch(filter.clone(), Order::Without(column)),
                ]
            }
            By::Column(column) => vec![stretch(filter.clone(), Order::Column(column))],
            By::Value(ref field) => {
                let without = filter.clone().and(Test::Holds(field.clone(), Choice::exactly(None)));
                vec![
                    stretch(filter.clone(), Order::Value(field.clone())),
                    stretch(without, Order::Column(Column::Number)),
                ]
            }
            By::Lanes(by) => self.along(filter, groups::lanes(db, actor, filter, by)?),
            By::Choices(ref property) => {
                self.along(filter, groups::property_lanes(db, actor, filter, property)?)
            }
        })
    }

    /// Each lane in its manual order. An issue that is in several lanes counts in the first.
    fn along(&self, filter: &Filter, mut lanes: Vec<Lane>) -> Vec<Stretch> {
        if self.direction == Direction::Desc {
            lanes.reverse();
            lanes.sort_by_key(|lane| lane.group.key == "none");
        }
        let mut passed = Vec::new();
        let stretch = |Lane { test, .. }| {
            let mut filter = filter.clone();
            if let Test::Holds(field, Choice { values, none: false }) = &test {
                filter.tests.extend((!passed.is_empty()).then(|| Test::Lacks(field.clone(), passed.clone())));
                passed.extend(values.iter().cloned());
            }
            Stretch {
                filter: filter.and(test),
                order: Order::Column(Column::Position),
                direction: Direction::Asc,
            }
        };
        lanes.into_iter().map(stretch).collect()
    }
}

/// Orders by each key in turn.
macro_rules! by {
    ($rows:expr, $direction:expr, $($key:expr),+) => {
        match $direction {
            Direction::Asc => $rows$(.then_order_by($key.asc()))+,
            Direction::Desc => $rows$(.then_order_by($key.desc()))+,
        }
    };
}

impl Stretch {
    fn page(&self, db: &mut Db, actor: &Actor, offset: i64, limit: i64) -> Result<Vec<IssueRow>> {
        if let Order::Value(_) = self.order {
            let numbers = self.numbers(db, offset, limit)?;
            return numbered(db, actor, &numbers);
        }
        Ok(self.ordered().limit(limit).offset(offset).load(db)?)
    }

    fn numbers(&self, db: &mut Db, offset: i64, limit: i64) -> Result<Vec<i64>> {
        Ok(match &self.order {
            Order::Value(field) => {
                by!(self.filter.values(field), self.direction, values::value, values::number)
                    .select(values::number)
                    .limit(limit)
                    .offset(offset)
                    .load(db)?
            }
            _ => self.ordered().select(issues::number).limit(limit).offset(offset).load(db)?,
        })
    }

    fn count(&self, db: &mut Db) -> Result<i64> {
        Ok(match &self.order {
            Order::Value(field) => self.filter.values(field).count().get_result(db)?,
            _ => self.rows().count().get_result(db)?,
        })
    }

    fn rows(&self) -> Rows<'_> {
        let rows = self.filter.rows();
        match self.order {
            Order::Column(Column::Start) => rows.filter(issues::start_date.is_not_null()),
            Order::Without(Column::Start) => rows.filter(issues::start_date.is_null()),
            Order::Column(Column::Due) => rows.filter(issues::due_date.is_not_null()),
            Order::Without(Column::Due) => rows.filter(issues::due_date.is_null()),
            Order::Column(Column::Stage) => rows.filter(issues::stage.is_not_null()),
            Order::Without(Column::Stage) => rows.filter(issues::stage.is_null()),
            Order::Column(Column::Cost) => rows.filter(issues::cost_ticks.is_not_null()),
            Order::Without(Column::Cost) => rows.filter(issues::cost_ticks.is_null()),
            _ => rows,
        }
    }

    /// The number breaks ties, so that pages neither overlap nor skip.
    fn ordered(&self) -> Rows<'_> {
        let (rows, direction, is_narrow) = (self.rows(), self.direction, self.filter.is_narrow());
        let rows = match self.order {
            // Written so that no index can supply the order, which leaves the planner those of the filter.
            Order::Column(Column::Position) if is_narrow && !self.filter.is_plain() => {
                by!(rows, direction, (issues::position + 0.0))
            }
            Order::Column(Column::Number) if is_narrow => by!(rows, direction, (issues::number + 0)),
            Order::Column(Column::Updated) if is_narrow => by!(rows, direction, (issues::updated_at + 0)),
            Order::Column(Column::Active) if is_narrow => {
                by!(rows, direction, (issues::last_activity_at + 0))
            }
            Order::Column(Column::Title) if is_narrow => by!(rows, direction, (issues::title_key.concat(""))),
            Order::Column(Column::Position) => by!(rows, direction, issues::position),
            Order::Column(Column::Title) => by!(rows, direction, issues::title_key),
            Order::Column(Column::Updated) => by!(rows, direction, issues::updated_at),
            Order::Column(Column::Active) => by!(rows, direction, issues::last_activity_at),
            Order::Column(Column::Start) => by!(rows, direction, issues::start_date),
            Order::Column(Column::Due) => by!(rows, direction, issues::due_date),
            Order::Column(Column::Stage) => by!(rows, direction, issues::stage),
            Order::Column(Column::Cost) => by!(rows, direction, issues::cost_ticks),
            Order::Column(Column::Priority) => {
                // Naming them all lets the index skip to a status within each.
                let rows = rows.filter(issues::priority.eq_any(Priority::ALL.iter().map(|it| it.rank())));
                let rows = match direction {
                    Direction::Asc => rows.order(issues::priority.desc()),
                    Direction::Desc => rows.order(issues::priority.asc()),
                };
                by!(rows, direction, issues::status, issues::position)
            }
            Order::Column(Column::Number) | Order::Without(_) | Order::Value(_) => rows,
        };
        by!(rows, direction, issues::number)
    }
}
