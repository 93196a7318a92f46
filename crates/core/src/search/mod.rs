//! Full-text search over titles, descriptions and comments.

mod follow;
mod index;
mod terms;

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{AnyId, CommentId, FoundIssue, Issue, MatchSource, SearchQuery, SearchResults};

pub use self::follow::{advance, workspaces_behind};
use self::index::{COMMENTS, DESCRIPTION, TITLE, Wanted};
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
    let found = hits.iter().filter_map(|hit| Some((by_id.remove(&hit.issue_id)?, hit.place)));
    let issues =
        found.map(|(issue, place)| with_passage(db, issue, place, &wanted)).collect::<Result<_>>()?;
    Ok(SearchResults { issues, total: total.unwrap_or(0) })
}

fn number_in_key(db: &mut Db, actor: &Actor, text: &str) -> Option<i64> {
    let (prefix, number) = text.rsplit_once('-')?;
    let number = number.parse::<u32>().ok()?.into();
    (prefix.eq_ignore_ascii_case(actor.prefix()) || issues::resolve(db, actor, text).is_ok())
        .then_some(number)
}

fn with_passage(db: &mut Db, issue: Issue, place: i64, wanted: &Wanted) -> Result<FoundIssue> {
    let snippet = |text: &str| terms::snippet(text, &wanted.terms);
    let (match_source, matched_snippet, matched_comment_id) = match place {
        TITLE => (MatchSource::Title, snippet(&issue.title), None),
        DESCRIPTION => (MatchSource::Description, snippet(issue.description.as_deref().unwrap_or("")), None),
        _ => {
            let comment: Option<(CommentId, String)> = comments::table
                .filter(comments::issue_id.eq(issue.id).and(comments::seq.eq(place - COMMENTS)))
                .select((comments::id, comments::content))
                .get_result(db)
                .optional()?;
            let (id, content) = comment.unzip();
            (MatchSource::Comment, snippet(&content.unwrap_or_default()), id)
        }
    };
    Ok(FoundIssue { issue, match_source, matched_snippet, matched_comment_id })
}
