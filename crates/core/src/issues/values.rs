//! The index of labels, property values and metadata, which filters and sorts read.

use std::collections::{BTreeMap, BTreeSet};

use diesel::dsl::{exists, not};
use diesel::prelude::*;
use muster_api::{AnyId, LabelId, PropertyId, WorkspaceId, value_items};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::IssueRow;
use super::filter::own_values;
use crate::store::Json;
use crate::store::schema::{issue_values as values, issues, labels, properties};
use crate::{Actor, Result, Tx};

/// Longer text ends in its hash, as PostgreSQL limits the size of an index entry.
const TEXT_BYTES: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Label,
    Property(PropertyId),
    Metadata(String),
}

/// A value as bytes that are equal, and sort, as values do. The first byte gives the type.
pub(crate) type Key = Vec<u8>;

impl Field {
    pub fn name(&self) -> String {
        match self {
            Self::Label => "label".to_owned(),
            Self::Property(id) => id.0.simple().to_string(),
            Self::Metadata(key) => format!(".{key}"),
        }
    }

    /// People's text is compared in any case, and programs' exactly.
    pub fn key(&self, value: &Value) -> Key {
        match value {
            Value::String(text) if matches!(self, Self::Property(_)) => text_key(&text.to_lowercase()),
            Value::String(text) => text_key(text),
            Value::Number(number) => number_key(number),
            other => vec![b'b', u8::from(other == true)],
        }
    }
}

pub(super) fn label_key(label: impl Into<AnyId>) -> Key {
    label.into().0.as_bytes().to_vec()
}

fn text_key(text: &str) -> Key {
    match text.as_bytes().split_at_checked(TEXT_BYTES) {
        Some((start, rest)) => [b"s", start, &Sha256::digest(rest)].concat(),
        None => [b"s", text.as_bytes()].concat(),
    }
}

fn number_key(number: &serde_json::Number) -> Key {
    // Adding zero makes -0 into 0.
    let float = number.as_f64().unwrap_or_default() + 0.0;
    let ordered = if float < 0.0 { !float.to_bits() } else { float.to_bits() | 1 << 63 };
    // Large integers that round to one float still differ here.
    let whole = number.as_i128().unwrap_or(float as i128) ^ i128::MIN;
    [&b"n"[..], &ordered.to_be_bytes(), &whole.to_be_bytes()].concat()
}

type Entries = BTreeSet<(Field, Key)>;

fn entries(issue: &IssueRow) -> Entries {
    let properties =
        issue.properties.iter().filter_map(|(id, value)| Some((Field::Property(id.parse().ok()?), value)));
    let metadata = issue.metadata.iter().map(|(key, value)| (Field::Metadata(key.clone()), value));
    let values = properties.chain(metadata).flat_map(|(field, value)| {
        value_items(value).iter().map(move |item| (field.clone(), field.key(item)))
    });
    issue.labels.iter().map(|label| (Field::Label, label_key(*label))).chain(values).collect()
}

#[derive(Insertable)]
#[diesel(table_name = values, treat_none_as_default_value = false)]
struct ValueRow {
    workspace_id: WorkspaceId,
    field: String,
    value: Key,
    number: i64,
}

fn row(issue: &IssueRow, (field, key): &(Field, Key)) -> ValueRow {
    ValueRow {
        workspace_id: issue.workspace_id,
        field: field.name(),
        value: key.clone(),
        number: issue.number,
    }
}

pub(super) fn added(tx: &mut Tx, issue: &IssueRow) -> Result<()> {
    all_added(tx, std::slice::from_ref(issue))
}

pub(super) fn all_added(tx: &mut Tx, issues: &[IssueRow]) -> Result<()> {
    let held = Vec::from_iter(issues.iter().map(entries));
    let (mut rows, mut counts) = (Vec::new(), BTreeMap::<Used, i64>::new());
    for (issue, entries) in issues.iter().zip(&held) {
        rows.extend(entries.iter().map(|entry| row(issue, entry)));
        uses(entries).into_iter().for_each(|used| *counts.entry(used).or_default() += 1);
    }
    insert_all!(tx.db, values::table, rows)?;
    counts.into_iter().try_for_each(|(used, count)| used.count(tx, count))
}

pub(super) fn removed(tx: &mut Tx, issue: &IssueRow) -> Result<()> {
    replace(tx, issue, &entries(issue), &Entries::new())
}

pub(super) fn changed(tx: &mut Tx, before: &IssueRow, after: &IssueRow) -> Result<()> {
    let held = |issue| {
        let IssueRow { labels, properties, metadata, .. }: &IssueRow = issue;
        (labels, properties, metadata)
    };
    if held(before) == held(after) { Ok(()) } else { replace(tx, after, &entries(before), &entries(after)) }
}

fn replace(tx: &mut Tx, issue: &IssueRow, old: &Entries, new: &Entries) -> Result<()> {
    for (field, key) in old.difference(new) {
        diesel::delete(values::table.find((issue.workspace_id, field.name(), key, issue.number)))
            .execute(tx.db)?;
    }
    let rows = Vec::from_iter(new.difference(old).map(|entry| row(issue, entry)));
    insert_all!(tx.db, values::table, rows)?;
    let (old, new) = (uses(old), uses(new));
    old.difference(&new).try_for_each(|used| used.count(tx, -1))?;
    new.difference(&old).try_for_each(|used| used.count(tx, 1))
}

/// What has a `usage_count`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Used<'a> {
    Label(&'a Key),
    Property(PropertyId),
}

fn uses(entries: &Entries) -> BTreeSet<Used<'_>> {
    let used = entries.iter().filter_map(|(field, key)| match field {
        Field::Label => Some(Used::Label(key)),
        Field::Property(id) => Some(Used::Property(*id)),
        Field::Metadata(_) => None,
    });
    used.collect()
}

impl Used<'_> {
    fn count(&self, tx: &mut Tx, change: i64) -> Result<()> {
        match *self {
            Self::Label(id) => diesel::update(labels::table.find(id))
                .set(labels::usage_count.eq(labels::usage_count + change))
                .execute(tx.db)?,
            Self::Property(id) => diesel::update(properties::table.find(id))
                .set(properties::usage_count.eq(properties::usage_count + change))
                .execute(tx.db)?,
        };
        Ok(())
    }
}

/// Rewrites only the issues that have no other label, so that they are found as having none.
pub(crate) fn forget_label(tx: &mut Tx, actor: &Actor, label: LabelId) -> Result<()> {
    let (workspace, key) = (actor.workspace(), label_key(label));
    let labels = values::workspace_id.eq(workspace).and(values::field.eq(Field::Label.name()));
    let held = || values::table.filter(labels.clone().and(values::value.eq(key.clone())));
    let another = own_values(workspace, Field::Label.name()).filter(values::value.ne(key.clone()));
    let bare = issues::table
        .filter(issues::workspace_id.eq(workspace))
        .filter(issues::number.eq_any(held().select(values::number)))
        .filter(not(exists(another)));
    diesel::update(bare).set(issues::labels.eq(Json::new(BTreeSet::<LabelId>::new()))).execute(tx.db)?;
    diesel::delete(held()).execute(tx.db)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn key(value: impl Into<Value>) -> Key {
        Field::Metadata("key".into()).key(&value.into())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn keys_sort_as_numbers_do(a in any::<f64>(), b in any::<f64>(), whole in any::<i64>(), small in any::<i32>()) {
            prop_assert_eq!(key(a).partial_cmp(&key(b)), a.partial_cmp(&b));
            prop_assert!(whole == i64::MAX || key(whole) < key(whole + 1));
            prop_assert_eq!(key(small), key(f64::from(small)));
            prop_assert_ne!(key(small), key(json!(small.to_string())));
        }

        #[test]
        fn keys_tell_long_texts_apart(start in "[aé字]{0,300}", a in "[ab]{0,2}", b in "[ab]{0,2}") {
            prop_assert_eq!(key(format!("{start}{a}")) == key(format!("{start}{b}")), a == b);
        }
    }
}
