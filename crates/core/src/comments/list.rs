//! Reading part of a discussion. Comments are chosen from an outline; only the chosen are loaded.

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{Comment, CommentDigest, CommentId, CommentPage, CommentQuery, Timestamp};

use super::{CommentRow, NEWEST, page_size, views};
use crate::store::schema::comments;
use crate::{Actor, Bounded, Db, Error, Result, input, issues};

const SUMMARY_CHARS: usize = 200;

/// A place in the order of comments, or of threads by their last activity.
type Cursor = (Timestamp, CommentId);

#[derive(Debug, Clone, Copy, Queryable)]
struct Entry {
    id: CommentId,
    root: CommentId,
    seq: i64,
    at: Timestamp,
    resolves: bool,
}

struct Thread {
    root: Entry,
    replies: Vec<Entry>,
}

impl Thread {
    fn activity(&self) -> Cursor {
        (self.replies.last().unwrap_or(&self.root).at, self.root.id)
    }
}

pub fn list(db: &mut Db, actor: &Actor, issue: &str, query: &CommentQuery) -> Result<CommentPage> {
    let issue = issues::resolve(db, actor, issue)?;
    let since = query.since.as_deref().map(|since| input::time("since", since)).transpose()?;
    let outline: Vec<Entry> = comments::table
        .filter(comments::issue_id.eq(issue.id))
        .order(comments::seq)
        .select((
            comments::id,
            comments::root_id,
            comments::seq,
            comments::created_at,
            comments::resolved_at.is_not_null(),
        ))
        .load(db)?;
    let (threads, earlier) = page(threads(outline), query)?;

    let mut chosen: Vec<_> = threads.into_iter().flat_map(|thread| shown(thread, query)).collect();
    // A tail is always read under its root, however old that is.
    chosen.retain(|(entry, _)| {
        since.is_none_or(|since| entry.at > since) || (query.tail.is_some() && entry.id == entry.root)
    });
    chosen.retain(|(entry, _)| query.before_seq.is_none_or(|before| entry.seq < before));
    chosen.sort_by_key(|(entry, _)| -entry.seq);
    let Bounded { items: chosen, truncated } = Bounded::cut(chosen, page_size(query.limit)?);

    let mut digests: HashMap<_, _> = chosen.into_iter().map(|(entry, digest)| (entry.id, digest)).collect();
    let rows: Vec<CommentRow> =
        comments::table.filter(comments::id.eq_any(digests.keys())).order(comments::seq).load(db)?;
    let view = |mut comment: Comment| {
        comment.digest = digests.remove(&comment.id).unwrap_or_default();
        if query.summary == Some(true) {
            let clipped = input::clip(&comment.content, SUMMARY_CHARS);
            comment.digest.content_truncated = Some(clipped != comment.content);
            comment.content = clipped;
        }
        comment
    };
    let earlier = earlier.map(|(time, id)| (time.to_string(), id));
    Ok(CommentPage { items: views(db, rows)?.into_iter().map(view).collect(), truncated, earlier })
}

/// A root comes before its replies in `outline`.
fn threads(outline: Vec<Entry>) -> Vec<Thread> {
    let mut threads = HashMap::<CommentId, Thread>::new();
    for entry in outline {
        let thread = threads.entry(entry.root).and_modify(|thread| thread.replies.push(entry));
        thread.or_insert(Thread { root: entry, replies: Vec::new() });
    }
    threads.into_values().collect()
}

/// The threads and replies that were asked for, and where the page before them ends.
fn page(mut threads: Vec<Thread>, query: &CommentQuery) -> Result<(Vec<Thread>, Option<Cursor>)> {
    let before = match (&query.before, query.before_id) {
        (None, None) => None,
        (Some(time), Some(id)) if query.tail.or(query.recent).is_some() => {
            Some((input::time("before", time)?, id))
        }
        _ => return Err(Error::invalid("before and before_id go together, with tail or recent")),
    };
    match (query.thread, query.tail, query.recent) {
        (None, None, None) => Ok((threads, None)),
        (None, None, Some(count)) => {
            let earlier = keep_last(
                &mut threads,
                input::within("recent", count, 1..=NEWEST as usize)?,
                before,
                Thread::activity,
            );
            Ok((threads, earlier))
        }
        (Some(member), tail, None) => {
            let holds = |thread: &Thread| {
                thread.root.id == member || thread.replies.iter().any(|reply| reply.id == member)
            };
            let mut thread = threads.into_iter().find(holds).ok_or_else(|| Error::not_found("thread"))?;
            let earlier = tail.and_then(|count| {
                keep_last(&mut thread.replies, count, before, |reply| (reply.at, reply.id))
            });
            Ok((vec![thread], earlier))
        }
        (None, Some(_), _) => Err(Error::invalid("tail needs thread")),
        (Some(_), _, Some(_)) => Err(Error::invalid("thread and recent cannot be combined")),
    }
}

/// Keeps the last `count` items before the cursor. Gives the next cursor if that left any out.
fn keep_last<T>(
    items: &mut Vec<T>,
    count: usize,
    before: Option<Cursor>,
    place: impl Fn(&T) -> Cursor,
) -> Option<Cursor> {
    items.retain(|item| before.is_none_or(|before| place(item) < before));
    items.sort_by_key(&place);
    let left_out = items.drain(..items.len().saturating_sub(count)).count();
    items.first().filter(|_| left_out > 0).map(place)
}

fn shown(mut thread: Thread, query: &CommentQuery) -> Vec<(Entry, CommentDigest)> {
    let mut digest = CommentDigest::default();
    let replies = thread.replies.len();
    if query.roots_only == Some(true) {
        (digest.reply_count, digest.last_activity_at) = (Some(replies), Some(thread.activity().0));
        thread.replies.clear();
    } else if query.fold == Some(true)
        && (thread.root.resolves || thread.replies.iter().any(|reply| reply.resolves))
    {
        thread.replies.retain(|reply| reply.resolves);
        (digest.thread_resolved, digest.folded_count) = (Some(true), Some(replies - thread.replies.len()));
    }
    let replies = thread.replies.into_iter().map(|reply| (reply, CommentDigest::default()));
    std::iter::once((thread.root, digest)).chain(replies).collect()
}
