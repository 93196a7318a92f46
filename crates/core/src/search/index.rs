//! Each database's own full-text index, behind one interface.

use std::collections::BTreeSet;

use diesel::prelude::*;
use diesel::sql_query;
use diesel::sql_types::{BigInt, Binary, Bool, Text};
use muster_api::{AnyId, Issue, IssueId, WorkspaceId};

use super::terms;
use crate::store::Engine;
use crate::{Db, Result};

/// Where in its issue a text stands. A comment's place is this plus the number of its event.
pub const COMMENTS: i64 = 2;
pub const DESCRIPTION: i64 = 1;
pub const TITLE: i64 = 0;

/// PostgreSQL takes a megabyte of terms in a row.
const ROW_BYTES: usize = 500_000;
/// Marks the term that stands for an issue's number. No term from a text can hold this sign.
const NUMBER: char = '№';

diesel::table! {
    search_texts (issue_id, subject_id) {
        issue_id -> Binary,
        subject_id -> Binary,
        closed -> Bool,
    }
}

pub struct Wanted {
    pub terms: Vec<String>,
    /// The issue that the query may be naming. It comes first, open or not.
    pub number: Option<i64>,
    /// Whether longer numbers that begin so match too, as when a key is being typed.
    pub longer_numbers: bool,
    pub include_closed: bool,
}

/// An issue that matches, with the first place that does.
#[derive(QueryableByName)]
pub struct Hit {
    #[diesel(sql_type = Binary)]
    pub issue_id: IssueId,
    #[diesel(sql_type = BigInt)]
    pub place: i64,
    #[diesel(sql_type = BigInt)]
    pub total: i64,
}

pub fn add(db: &mut Db, issue: &Issue, subject: AnyId, place: i64, text: &str) -> Result<()> {
    let number = (place == TITLE).then(|| format!("{NUMBER}{}", issue.number));
    let terms: BTreeSet<_> = terms::stored(text).into_iter().map(|(_, term)| term).chain(number).collect();
    let mut rows = vec![String::new()];
    for term in terms {
        match rows.last_mut() {
            Some(row) if row.len() < ROW_BYTES => row.extend([&term, " "]),
            _ => rows.push(term + " "),
        }
    }
    macro_rules! text_row {
        ($sql:literal) => {
            sql_query($sql)
                .bind::<Binary, _>(issue.workspace_id)
                .bind::<BigInt, _>(issue.number)
                .bind::<BigInt, _>(place)
                .bind::<Bool, _>(issue.status_category.is_closed())
                .bind::<Binary, _>(issue.id)
                .bind::<Binary, _>(subject)
        };
    }
    for terms in rows.iter().map(|row| row.trim_end()).filter(|row| !row.is_empty()) {
        match db.engine {
            Engine::Sqlite(_) => {
                text_row!("INSERT INTO search_texts VALUES (NULL, ?, ?, ?, ?, ?, ?)").execute(db)?;
                sql_query("INSERT INTO search_terms (rowid, terms) VALUES (last_insert_rowid(), ?)")
                    .bind::<Text, _>(terms)
                    .execute(db)?
            }
            Engine::Postgres(_) => text_row!(
                "INSERT INTO search_texts VALUES ($1, $2, $3, $4, $5, $6, array_to_tsvector(string_to_array($7, ' ')))"
            )
            .bind::<Text, _>(terms)
            .execute(db)?,
        };
    }
    Ok(())
}

/// Removes a comment's text, or with the issue as `subject` its title and description.
pub fn remove(db: &mut Db, issue: IssueId, subject: AnyId) -> Result<()> {
    diesel::delete(search_texts::table.find((issue, subject))).execute(db)?;
    Ok(())
}

pub fn remove_issue(db: &mut Db, issue: IssueId) -> Result<()> {
    diesel::delete(search_texts::table.filter(search_texts::issue_id.eq(issue))).execute(db)?;
    Ok(())
}

pub fn mark_closed(db: &mut Db, issue: &Issue) -> Result<()> {
    let closed = issue.status_category.is_closed();
    let outdated = search_texts::issue_id.eq(issue.id).and(search_texts::closed.ne(closed));
    diesel::update(search_texts::table.filter(outdated)).set(search_texts::closed.eq(closed)).execute(db)?;
    Ok(())
}

pub fn find(
    db: &mut Db,
    workspace: WorkspaceId,
    wanted: &Wanted,
    limit: i64,
    offset: i64,
) -> Result<Vec<Hit>> {
    let (texts, expression) = match db.engine {
        Engine::Sqlite(_) => (
            "search_terms CROSS JOIN search_texts ON id = search_terms.rowid WHERE search_terms MATCH $1",
            wanted.expression('"', "*", " AND ", " OR "),
        ),
        Engine::Postgres(_) => {
            ("search_texts WHERE terms @@ $1::tsquery", wanted.expression('\'', ":*", " & ", " | "))
        }
    };
    let query = format!(
        "SELECT issue_id, MIN(place) AS place, COUNT(*) OVER () AS total
         FROM {texts} AND workspace_id = $2 AND (NOT closed OR $3 OR number = $4)
         GROUP BY number, issue_id
         ORDER BY number <> $4, MIN(place) > {TITLE}, MIN(place) > {DESCRIPTION}, number DESC
         LIMIT $5 OFFSET $6"
    );
    Ok(sql_query(query)
        .bind::<Text, _>(expression)
        .bind::<Binary, _>(workspace)
        .bind::<Bool, _>(wanted.include_closed)
        .bind::<BigInt, _>(wanted.number.unwrap_or(0))
        .bind::<BigInt, _>(limit)
        .bind::<BigInt, _>(offset)
        .load(db)?)
}

impl Wanted {
    /// The query in a language with these signs.
    fn expression(&self, quote: char, prefix: &str, and: &str, or: &str) -> String {
        let term = |term: &str, open: bool| format!("{quote}{term}{quote}{}", if open { prefix } else { "" });
        // One Latin letter begins too much of everything to be worth completing.
        let words: Vec<_> = self.terms.iter().map(|word| term(word, word.len() > 1)).collect();
        let words = format!("({})", words.join(and));
        match self.number {
            Some(number) => [words, term(&format!("{NUMBER}{number}"), self.longer_numbers)].join(or),
            None => words,
        }
    }
}
