//! Verdicts. Each names the commits that it is about, and says nothing of later ones.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, CommentId, CommentType, CreateReview, IssueId, LineComment, Notice, NoticeKind,
    Review, ReviewId, Reviewed, ReviewedCommit, RunId, Side, StatusCategory, SubjectType, Timestamp, Verdict,
};

use super::branch::{BranchRow, short};
use super::standing::{self, Judged, Standing};
use super::{Ended, require_open};
use crate::agents::AgentRow;
use crate::comments::{self, CommentRow, Draft};
use crate::events::Change;
use crate::issues::IssueRow;
use crate::runs::{self, Cause, Origin, Trigger};
use crate::store::Json;
use crate::store::schema::reviews;
use crate::{Actor, Db, Error, Result, Tx, input, issues};

/// How often in a row an agent's rejection returns to the author.
const ROUNDS: usize = 3;
const LISTED: i64 = 100;
const LINE_COMMENTS: usize = 200;
const LINE_COMMENT_CHARS: usize = 10_000;

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = reviews, treat_none_as_default_value = false)]
pub(super) struct ReviewRow {
    id: ReviewId,
    issue_id: IssueId,
    reviewer_type: ActorType,
    pub reviewer_id: AnyId,
    verdict: Verdict,
    comment_id: Option<CommentId>,
    run_id: Option<RunId>,
    seq: i64,
    created_at: Timestamp,
    commits: Json<Vec<ReviewedCommit>>,
    body: String,
    line_comments: Json<Vec<LineComment>>,
}

impl ReviewRow {
    fn covers(&self, branch: &BranchRow) -> bool {
        self.commits.iter().any(|it| it.agent_id == branch.agent_id && branch.is_at(&it.commit))
    }
}

/// The caller pushes what a person has approved, and adds the outcome to the reply.
pub fn create(tx: &mut Tx, actor: &Actor, issue: &str, new: CreateReview) -> Result<Reviewed> {
    let issue = issues::resolve(tx.db, actor, issue)?;
    require_open(actor, &issue)?;
    let standing = Standing::load(tx.db, actor, &issue)?;
    let earlier = of_issue(tx.db, issue.id)?;
    let branches = subject(tx.db, actor, &issue, &standing, &earlier, &new.commits)?;
    let (body, line_comments) = (input::text("body", new.body, input::BODY_CHARS)?, checked(new.comments)?);
    let is_silent = body.trim().is_empty() && line_comments.is_empty();
    if is_silent && new.verdict == Verdict::ChangesRequested {
        return Err(Error::invalid("a request for changes needs a body or a line comment"));
    }

    let overtaken = branches.iter().find(|branch| branch.row.foreign_commit.is_some());
    if let Some(branch) = overtaken.filter(|_| new.verdict == Verdict::Approved && actor.run().is_none()) {
        let sentence = format!(
            "someone has added commits to {}, which its diff and checks do not cover",
            branch.row.name
        );
        let key = actor.issue_key(issue.number);
        return Err(Error::conflict("commit_moved", sentence)
            .hint(format_args!("`muster issue update-branch {key}` takes them in.")));
    }

    let commits: Vec<_> = branches.iter().map(|branch| branch.row.reviewed()).collect();
    let action = if new.verdict == Verdict::Approved { Action::Approved } else { Action::ChangesRequested };
    let change = Change::new(SubjectType::Issue, issue.id, action);
    let ((reviewer_type, reviewer_id), run_id) = (actor.signature(), actor.run().map(|run| run.id));
    let mut row = ReviewRow {
        id: ReviewId::random(),
        issue_id: issue.id,
        reviewer_type,
        reviewer_id,
        verdict: new.verdict,
        comment_id: None,
        run_id,
        seq: change.with("commits", Vec::from_iter(commits.iter().map(|it| &it.commit))).record(tx, actor)?,
        created_at: tx.now,
        commits: Json::new(commits),
        body,
        line_comments: Json::new(line_comments),
    };
    let mut comment = None;
    if !is_silent {
        let content = input::text("the review as a whole", written_out(&row), input::BODY_CHARS)?;
        let draft = Draft { content, kind: CommentType::Comment, parent: None, run: run_id };
        row.comment_id = Some(comment.insert(comments::post(tx, actor, &issue, draft)?).id);
    }
    diesel::insert_into(reviews::table).values(&row).execute(tx.db)?;
    let issue = standing::refresh(tx, actor, issue.id)?;

    let (mut warnings, mut closed) = (Vec::new(), false);
    match comment.filter(|_| row.verdict == Verdict::ChangesRequested) {
        Some(_) if run_id.is_some() && rounds(&earlier, reviewer_id) >= ROUNDS => give_up(tx, actor, &issue)?,
        Some(comment) => {
            let authors = authors(tx.db, actor, &issue, &branches, &row.line_comments)?;
            warnings = send_back(tx, actor, issue, &authors, &comment)?;
        }
        None if run_id.is_some() => {}
        None if standing.open().all(|branch| branch.row.file_count == 0) => {
            warnings.extend(super::close(tx, actor, issue.id)?);
            closed = warnings.is_empty();
        }
        None => warnings.extend(branches.iter().filter_map(|branch| branch.obstacle()).map(|it| it + ".")),
    }
    let review = views(tx.db, actor, &[row], &standing)?.remove(0);
    Ok(Reviewed { review, pushed: Vec::new(), warnings, closed })
}

/// A reviewer's summary can read like a verdict, so people are told when it gave none.
pub(super) fn note_silence(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    standing: &Standing,
    run: &Ended<'_>,
) -> Result<()> {
    let is_current =
        standing.open().map(|branch| branch.row.reviewed()).eq(run.terms.reviewed.iter().cloned());
    if is_current && of_issue(tx.db, issue.id)?.iter().all(|review| review.run_id != Some(run.id)) {
        let content = format!("{} ended its review without a verdict.", run.agent.name);
        let draft = Draft { content, kind: CommentType::Comment, parent: None, run: Some(run.id) };
        comments::post(tx, actor, issue, draft)?;
    }
    Ok(())
}

/// The branches that the caller's verdict is about, if it is theirs to give.
fn subject<'a>(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    standing: &'a Standing,
    earlier: &[ReviewRow],
    commits: &[String],
) -> Result<Vec<&'a Judged>> {
    let own_work = || Error::forbidden("nobody reviews their own work");
    let Some(run) = actor.run() else {
        let is_own = issue.assignee_id == actor.author().1 && standing.branches.is_empty();
        return if is_own { Err(own_work()) } else { standing.named(commits) };
    };
    if standing.is_author(run.agent) {
        return Err(own_work());
    }
    let terms = runs::active_terms(db, issue.id, run.agent)?.filter(|_| run.issue == Some(issue.id));
    let shown: Vec<_> = terms.into_iter().flat_map(|terms| terms.reviewed).map(|it| it.commit).collect();
    if shown.is_empty() {
        return Err(Error::forbidden(
            "an agent gives a verdict only in a run that was started to review this issue",
        )
        .hint("Say what you think in a comment."));
    }
    if earlier.iter().any(|review| review.run_id == Some(run.id)) {
        return Err(
            Error::conflict("already_reviewed", "this run has given its verdict").hint("End your turn.")
        );
    }
    standing.named(&shown).map_err(|error| error.hint("End your turn: you will be shown the new commit."))
}

fn checked(comments: Vec<LineComment>) -> Result<Vec<LineComment>> {
    input::at_most("line comments in one review", comments.len(), LINE_COMMENTS)?;
    let check = |comment: LineComment| {
        Ok(LineComment {
            path: input::filled("a comment's path", comment.path, 4_096)?,
            line: input::within("a comment's line", comment.line, 1..=i32::MAX.into())?,
            text: input::filled("a comment's text", comment.text, LINE_COMMENT_CHARS)?,
            side: comment.side,
        })
    };
    comments.into_iter().map(check).collect()
}

/// As a comment, which is also what the author's prompt holds.
fn written_out(review: &ReviewRow) -> String {
    let commits: Vec<_> = review.commits.iter().map(|it| format!(" `{}`", short(&it.commit))).collect();
    let verdict = match (review.verdict, commits.is_empty()) {
        (Verdict::Approved, _) => "**Approved**",
        (Verdict::ChangesRequested, true) => "**Changes requested**",
        (Verdict::ChangesRequested, false) => "**Changes requested** on",
    };
    let mut text = format!("{verdict}{}", commits.join(","));
    if !review.body.trim().is_empty() {
        let _ = write!(text, "\n\n{}", review.body.trim());
    }
    for LineComment { path, line, side, text: said } in review.line_comments.iter() {
        let path = path.replace(|c: char| c == '`' || c.is_control(), "?");
        let side = if *side == Side::Old { " (before the change)" } else { "" };
        let _ = write!(text, "\n\n`{path}:{line}`{side}\n{}", said.trim());
    }
    text
}

/// The reviewer's rejections since it last approved, or a person last reviewed.
fn rounds(reviews: &[ReviewRow], reviewer: AnyId) -> usize {
    let by_agents = reviews.iter().rev().take_while(|review| review.reviewer_type == ActorType::Agent);
    let theirs = by_agents.filter(|review| review.reviewer_id == reviewer);
    theirs.take_while(|review| review.verdict == Verdict::ChangesRequested).count()
}

fn give_up(tx: &mut Tx, actor: &Actor, issue: &IssueRow) -> Result<()> {
    let text = format!("The work is still rejected after {ROUNDS} rounds of review, so a person must decide");
    let run = actor.run().map(|run| run.id);
    let draft = Draft { content: format!("{text}."), kind: CommentType::Blocker, parent: None, run };
    comments::post(tx, actor, issue, draft)?;
    let mut blocked = issue.clone();
    if issue.category == StatusCategory::InReview {
        blocked.move_to(StatusCategory::Blocked);
    }
    blocked.notice = Some(Json::new(Notice { kind: NoticeKind::Blocked, text, task_id: run }));
    issues::save(tx, actor, issue, blocked).map(drop)
}

/// A squad's leader; or those whose files have comments; or the only author; or whoever has the issue.
fn authors(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    branches: &[&Judged],
    comments: &[LineComment],
) -> Result<Vec<AgentRow>> {
    let responsible = runs::wake::responsible(db, actor, issue)?;
    let is_commented = |branch: &&&Judged| {
        branch.row.files.iter().any(|file| comments.iter().any(|comment| comment.path == file.path))
    };
    let has_one_author =
        branches.first().is_some_and(|first| branches.iter().all(|it| it.agent.id == first.agent.id));
    let commented: Vec<_> = branches.iter().filter(is_commented).map(|it| it.agent.clone()).collect();
    let mut authors = match responsible {
        Some(leader) if issue.assigned_agent().is_none() => vec![leader],
        _ if !commented.is_empty() => commented,
        Some(assignee) if !has_one_author => vec![assignee],
        _ => branches.iter().map(|branch| branch.agent.clone()).collect(),
    };
    let mut seen = HashSet::new();
    authors.retain(|author| seen.insert(author.id));
    Ok(authors)
}

/// Gives a sentence for each author that could not be resumed.
fn send_back(
    tx: &mut Tx,
    actor: &Actor,
    mut issue: IssueRow,
    authors: &[AgentRow],
    comment: &CommentRow,
) -> Result<Vec<String>> {
    let (origin, mut warnings) = (Origin::of(actor)?, Vec::new());
    for author in authors {
        if runs::may_wake(tx.db, actor, author, origin)? {
            let cause =
                Cause::Comment { id: comment.id, excerpt: "Changes requested".to_owned(), personal: true };
            issue = runs::fire(tx, actor, issue, author, Trigger::new(cause, origin))?.1;
        } else {
            warnings.push(format!("{} was not resumed, as you may not run it.", author.name));
        }
    }
    Ok(warnings)
}

/// The newest, oldest first.
pub(super) fn of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<ReviewRow>> {
    let newest = reviews::table.filter(reviews::issue_id.eq(issue)).order(reviews::seq.desc()).limit(LISTED);
    Ok(newest.load(db)?.into_iter().rev().collect())
}

/// Each reviewer's last word on each branch counts. Approved takes every branch.
pub(super) fn verdict<'a>(
    reviews: impl IntoIterator<Item = &'a ReviewRow, IntoIter: Clone>,
    branches: &[&BranchRow],
) -> Option<Verdict> {
    let (reviews, mut all_approved) = (reviews.into_iter(), true);
    for branch in branches {
        let current = reviews.clone().filter(|review| review.covers(branch));
        let last_words: HashMap<_, _> = current.map(|review| (review.reviewer_id, review.verdict)).collect();
        if last_words.values().any(|verdict| *verdict == Verdict::ChangesRequested) {
            return Some(Verdict::ChangesRequested);
        }
        all_approved &= !last_words.is_empty();
    }
    all_approved.then_some(Verdict::Approved)
}

/// The branch's commit at the caller's last review, or else at anyone's.
pub(super) fn last_commit(reviews: &[ReviewRow], actor: &Actor, branch: &BranchRow) -> Option<String> {
    let newest_first = reviews.iter().rev();
    let own = newest_first.clone().filter(|review| Some(review.reviewer_id) == actor.author().1);
    let mut commits = own.chain(newest_first).flat_map(|review| review.commits.iter());
    commits
        .find(|it| it.branch == branch.name && it.repository_url == branch.repository_url)
        .map(|it| it.commit.clone())
}

pub(super) fn views(
    db: &mut Db,
    actor: &Actor,
    rows: &[ReviewRow],
    standing: &Standing,
) -> Result<Vec<Review>> {
    let names = if rows.is_empty() { HashMap::new() } else { issues::teammates(db, actor)? };
    let view = |row: ReviewRow| Review {
        stale: standing.branches.iter().filter(|branch| row.covers(&branch.row)).count() < row.commits.len(),
        id: row.id,
        issue_id: row.issue_id,
        reviewer_type: row.reviewer_type,
        reviewer_id: row.reviewer_id,
        reviewer_name: names.get(&row.reviewer_id).map_or("A former member", String::as_str).to_owned(),
        verdict: row.verdict,
        body: row.body,
        commits: row.commits.into_inner(),
        comments: row.line_comments.into_inner(),
        comment_id: row.comment_id,
        created_at: row.created_at,
    };
    Ok(rows.iter().cloned().map(view).collect())
}
