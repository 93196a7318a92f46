//! Full-text search over titles, descriptions and comments.

mod follow;
mod index;
mod terms;

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{AnyId, CommentId, FoundIssue, Issue, MatchSource, SearchQuery, SearchResults};

pub use self::follow::{advance, workspaces_behind};
use self::index::{COMMENTS, DESCRIPTION, Hit, TITLE, Wanted};
use crate::store::schema::comments;
use crate::{Actor, Db, Error, Result, events, input, issues};

const QUERY_CHARS: usize = 500;
const PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 50;

/// The number of the event that the index must reach before a search, if it is behind.
pub fn outstanding(db: &mut Db, actor: &Actor) -> Result<Option<i64>> {
    follow::is_behind(db, actor.workspace())?.then(|| events::latest(db, actor)).transpose()
}

pub fn issues(db: &mut Db, actor: &Actor, query: &SearchQuery) -> Result<SearchResults> {
    let text = input::filled("q", query.q.clone(), QUERY_CHARS)?;
    let text = text.trim();
    let keyed = number_in_key(db, actor, text);
    let wanted = Wanted {
        terms: terms::wanted(text),
        number: keyed.or_else(|| text.trim_start_matches('#').parse::<u32>().ok().map(i64::from)),
        longer_numbers: keyed.is_some(),
        include_closed: query.include_closed.unwrap_or(false),
    };
    if wanted.terms.is_empty() {
        return Err(Error::invalid("q has no letter or digit to search for"));
    }
    let limit = query.limit.filter(|limit| *limit > 0).unwrap_or(PAGE).min(LARGEST_PAGE).into();
    let offset = query.offset.unwrap_or(0).into();
    let hits = index::find(db, actor.workspace(), &wanted, limit, offset)?;
    let total = match hits.first() {
        None if offset > 0 => index::find(db, actor.workspace(), &wanted, 1, 0)?.first().map(|hit| hit.total),
        first => first.map(|hit| hit.total),
    };

    let ids: Vec<AnyId> = hits.iter().map(|hit| hit.issue_id.into()).collect();
    let mut by_id: HashMap<_, _> = issues::many(db, actor, &ids)?.into_iter().map(|it| (it.id, it)).collect();
    let mut said = matched_comments(db, &hits)?;
    let found = |hit: &Hit| {
        Some(with_passage(by_id.remove(&hit.issue_id)?, hit.place, said.remove(&hit.place), &wanted))
    };
    Ok(SearchResults { issues: hits.iter().filter_map(found).collect(), total: total.unwrap_or(0) })
}

fn number_in_key(db: &mut Db, actor: &Actor, text: &str) -> Option<i64> {
    let (prefix, number) = text.rsplit_once('-')?;
    let number = number.parse::<u32>().ok()?.into();
    (prefix.eq_ignore_ascii_case(actor.prefix()) || issues::resolve(db, actor, text).is_ok())
        .then_some(number)
}

/// By their places.
fn matched_comments(db: &mut Db, hits: &[Hit]) -> Result<HashMap<i64, (CommentId, String)>> {
    let in_comments = hits.iter().filter(|hit| hit.place >= COMMENTS);
    let (issues, seqs): (Vec<_>, Vec<_>) =
        in_comments.map(|hit| (hit.issue_id, hit.place - COMMENTS)).unzip();
    if issues.is_empty() {
        return Ok(HashMap::new());
    }
    let rows: Vec<(i64, (CommentId, String))> = comments::table
        .filter(comments::issue_id.eq_any(issues).and(comments::seq.eq_any(seqs)))
        .select((comments::seq, (comments::id, comments::content)))
        .load(db)?;
    Ok(rows.into_iter().map(|(seq, comment)| (COMMENTS + seq, comment)).collect())
}

fn with_passage(
    issue: Issue,
    place: i64,
    comment: Option<(CommentId, String)>,
    wanted: &Wanted,
) -> FoundIssue {
    let snippet = |text: &str| terms::snippet(text, &wanted.terms);
    let (match_source, matched_snippet, matched_comment_id) = match place {
        TITLE => (MatchSource::Title, snippet(&issue.title), None),
        DESCRIPTION => (MatchSource::Description, snippet(issue.description.as_deref().unwrap_or("")), None),
        _ => {
            let (id, content) = comment.unzip();
            (MatchSource::Comment, snippet(&content.unwrap_or_default()), id)
        }
    };
    FoundIssue { issue, match_source, matched_snippet, matched_comment_id }
}
