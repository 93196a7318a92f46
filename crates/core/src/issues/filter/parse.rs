//! From the words of a query to a filter.

use std::ops::Range;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::{
    AnyId, IssueId, IssueQuery, JsonObject, Priority, ProjectId, StatusCategory, Timestamp, value_items,
};
use serde_json::Value;
use uuid::Uuid;

use super::{Choice, Filter, Test};
use crate::issues::metadata;
use crate::issues::values::{Field, Key, label_key};
use crate::store::schema::issues;
use crate::{Actor, Db, Error, Result, input, properties, statuses};

const ALTERNATIVES: usize = 200;
const KEYS: usize = 20;
const FIRST_DAY: &str = "1000-01-01";
const LAST_DAY: &str = "9999-12-31";

impl Filter {
    pub fn parse(db: &mut Db, actor: &Actor, query: &IssueQuery) -> Result<Self> {
        let person = |field: &str, word: &str| match actor.signature() {
            (_, me) if word == "me" => Ok(me),
            _ => id(field, word).map(AnyId),
        };
        let priority =
            |field: &str, word: &str| input::keyword(field, word, Priority::NAMES).map(Priority::rank);
        let category = |field: &str, word: &str| input::keyword(field, word, StatusCategory::NAMES);
        let stage = |field: &str, word: &str| word.parse().map_err(|_| unreadable(field, "a number", word));
        let tests = [
            list("id", &query.id, |field, word| id(field, word).map(IssueId))?
                .map(|ids| numbers(db, actor, &ids).map(Test::Number))
                .transpose()?,
            list("status", &query.status, |_, word| Ok(statuses::resolve(db, actor, word)?.0))?
                .map(Test::Status),
            list("status_category", &query.status_category, category)?
                .map(|categories| statuses::keys_in(db, actor, &categories).map(Test::Status))
                .transpose()?,
            list("priority", &query.priority, priority)?.map(Test::Priority),
            choice("assignee_id", &query.assignee_id, person)?.map(Test::Assignee),
            query.assignee_type.map(Test::AssigneeType),
            list("creator_id", &query.creator_id, person)?.map(Test::Creator),
            choice("project_id", &query.project_id, |field, word| id(field, word).map(ProjectId))?
                .map(Test::Project),
            choice("parent_issue_id", &query.parent_issue_id, |field, word| id(field, word).map(IssueId))?
                .map(Test::Parent),
            choice("label_id", &query.label_id, |field, word| Ok(label_key(AnyId(id(field, word)?))))?
                .map(|labels| Test::Holds(Field::Label, labels)),
            choice("stage", &query.stage, stage)?.map(Test::Stage),
            choice("model", &query.model, |field, word| input::line(field, word, input::NAME_CHARS))?
                .map(Test::Model),
            given(&query.title).map(containing).transpose()?.map(Test::Title),
            given(&query.start_date).map(|text| days("start_date", text)).transpose()?.map(Test::Start),
            given(&query.due_date).map(|text| days("due_date", text)).transpose()?.map(Test::Due),
            given(&query.created_at).map(|text| times("created_at", text)).transpose()?.map(Test::Created),
            given(&query.updated_at).map(|text| times("updated_at", text)).transpose()?.map(Test::Updated),
            query.working.map(Test::Working),
            query.needs_person.map(Test::NeedsPerson),
        ];
        let mut tests: Vec<_> = tests.into_iter().flatten().collect();
        for (key, wanted) in object("metadata", &query.metadata)? {
            let field = Field::Metadata(metadata::key(&key)?.to_owned());
            tests.push(holding("metadata", field, &wanted, |value| metadata::scalar(&key, value.clone()))?);
        }
        for (id, wanted) in object("properties", &query.properties)? {
            let property = properties::named_in(db, actor, "properties", &id)?;
            let field = Field::Property(property.id);
            tests.push(holding("properties", field, &wanted, |value| properties::item(&property, value))?);
        }
        Ok(Self { tests, ..Self::everything(actor) })
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn list<T>(
    field: &str,
    text: &Option<String>,
    mut read: impl FnMut(&str, &str) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    let Some(text) = given(text) else { return Ok(None) };
    let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
    input::at_most(&format!("values in {field}"), words.clone().count(), ALTERNATIVES)?;
    let values = words.map(|word| read(field, word)).collect::<Result<Vec<_>>>()?;
    Ok((!values.is_empty()).then_some(values))
}

fn choice<T>(
    field: &str,
    text: &Option<String>,
    read: impl Fn(&str, &str) -> Result<T>,
) -> Result<Option<Choice<T>>> {
    let values = list(field, text, |field, word| (word != "none").then(|| read(field, word)).transpose())?;
    Ok(values.map(among))
}

fn among<T>(values: Vec<Option<T>>) -> Choice<T> {
    Choice { none: values.iter().any(Option::is_none), values: values.into_iter().flatten().collect() }
}

fn id(field: &str, word: &str) -> Result<Uuid> {
    word.parse().map_err(|_| unreadable(field, "an id", word))
}

fn unreadable(field: &str, expected: &str, word: &str) -> Error {
    Error::invalid(format_args!("{field}: {:?} is not {expected}", input::clip(word, 40)))
}

/// An id from another workspace must not stand for the issue that has its number here.
fn numbers(db: &mut Db, actor: &Actor, ids: &[IssueId]) -> Result<Vec<i64>> {
    let rows: Vec<(muster_api::WorkspaceId, i64)> = issues::table
        .filter(issues::id.eq_any(ids))
        .select((issues::workspace_id, issues::number))
        .load(db)?;
    Ok(rows.into_iter().filter(|(place, _)| *place == actor.workspace()).map(|(_, number)| number).collect())
}

fn containing(text: &str) -> Result<String> {
    let text = input::line("title", text, input::TITLE_CHARS)?.to_lowercase();
    Ok(format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_")))
}

/// A single value is a range from itself to itself.
fn ends(text: &str) -> (&str, &str) {
    text.split_once("..").map_or((text, text), |(first, last)| (first.trim(), last.trim()))
}

/// A date, or `today`, `today+7` or `today-7` as it is in UTC.
fn day(field: &str, text: &str) -> Result<Option<String>> {
    let Some(shift) = text.strip_prefix("today") else { return input::date(field, Some(text.to_owned())) };
    let days = if shift.is_empty() { Ok(0) } else { shift.trim().parse::<i16>() };
    let days = days.map_err(|_| unreadable(field, "like today, today+7 or today-7", text))?;
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    Ok(Some(today.saturating_add(jiff::Span::new().days(days)).to_string()))
}

fn days(field: &str, text: &str) -> Result<Option<(String, String)>> {
    if text == "none" {
        return Ok(None);
    }
    let end = |text: &str, open: &str| -> Result<String> {
        Ok(day(field, text)?.unwrap_or_else(|| open.to_owned()))
    };
    let (first, last) = ends(text);
    Ok(Some((end(first, FIRST_DAY)?, end(last, LAST_DAY)?)))
}

/// An end includes its whole day or, as replies give times, its whole second.
fn times(field: &str, text: &str) -> Result<Range<Timestamp>> {
    let period = |text: &str| -> Result<Range<Timestamp>> {
        let (start, length) = match text.len() {
            0 => return Ok(jiff::Timestamp::MIN.into()..jiff::Timestamp::MAX.into()),
            _ if !text.contains(':') => {
                let day = day(field, text)?.unwrap_or_default();
                (input::time(field, &format!("{day}T00:00:00Z"))?, Duration::from_hours(24))
            }
            _ if text.contains('.') => (input::time(field, text)?, Duration::from_micros(1)),
            _ => (input::time(field, text)?, Duration::from_secs(1)),
        };
        Ok(start..start + length)
    };
    let (first, last) = ends(text);
    Ok(period(first)?.start..period(last)?.end)
}

fn object(field: &str, text: &Option<String>) -> Result<JsonObject> {
    let Some(text) = given(text) else { return Ok(JsonObject::new()) };
    let object: JsonObject =
        serde_json::from_str(text).map_err(|_| unreadable(field, "a JSON object", text))?;
    input::at_most(&format!("keys in {field}"), object.len(), KEYS)?;
    Ok(object)
}

fn holding(
    name: &str,
    field: Field,
    wanted: &Value,
    check: impl Fn(&Value) -> Result<Value>,
) -> Result<Test> {
    let key = |value: &Value| -> Result<Option<Key>> {
        (!value.is_null()).then(|| Ok(field.key(&check(value)?))).transpose()
    };
    let Value::Object(range) = wanted else {
        let values = value_items(wanted);
        input::within(&format!("the number of values for a key of {name}"), values.len(), 1..=ALTERNATIVES)?;
        let keys = values.iter().map(key).collect::<Result<_>>()?;
        return Ok(Test::Holds(field, among(keys)));
    };
    if let Some(stray) = range.keys().find(|end| !matches!(end.as_str(), "from" | "to")) {
        return Err(unreadable(name, "`from` or `to`", stray));
    }
    // An open end stops where the other end's type does, which is the first byte of its key.
    let (low, high) = match (key(&wanted["from"])?, key(&wanted["to"])?) {
        (Some(low), Some(high)) => (low, high),
        (Some(low), None) => (low.clone(), vec![low[0] + 1]),
        (None, Some(high)) => (vec![high[0]], high),
        (None, None) => (vec![u8::MIN], vec![u8::MAX]),
    };
    Ok(Test::HoldsBetween(field, low, high))
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn days_read_back_the_same_or_are_refused_by_name(
            text in mutated(&["2030-01-31..2030-2-1", "today-7..today+7", "..9999-12-31", "none"]),
        ) {
            match days("due_date", &text) {
                Ok(Some((first, last))) => {
                    // They are compared as text.
                    prop_assert_eq!((first.len(), last.len()), (10, 10));
                    prop_assert_eq!(days("due_date", &format!("{first}..{last}")).unwrap(), Some((first, last)));
                }
                Ok(None) => prop_assert_eq!(text, "none"),
                Err(error) => prop_assert!(error.to_string().starts_with("due_date"), "{error}"),
            }
        }

        #[test]
        fn one_time_is_a_period_of_at_most_a_day(
            text in mutated(&["2030-01-31T09:00:00Z", "2030-01-31T09:00:00.25+02:00", "9999-12-30", "today-7.."]),
        ) {
            match times("created_at", &text) {
                Ok(_) if text.is_empty() || text.contains("..") => {}
                Ok(period) => prop_assert!(!period.is_empty() && period.end <= period.start + Duration::from_hours(24)),
                Err(error) => prop_assert!(error.to_string().starts_with("created_at"), "{error}"),
            }
        }

        #[test]
        fn a_title_has_no_wildcard_of_its_own(text in mutated(&[r"100% of a_b\c"])) {
            if let Ok(pattern) = containing(&text) {
                let bare = pattern.replace(r"\\", "").replace(r"\%", "").replace(r"\_", "");
                prop_assert_eq!(bare.matches(['%', '_', '\\']).collect::<String>(), "%%");
            }
        }
    }
}
