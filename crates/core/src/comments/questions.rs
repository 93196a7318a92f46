//! Comments that wait for a person: an agent's question, or its plan.

use diesel::prelude::*;
use muster_api::{
    Action, AgentId, Answer, Comment, CommentId, CommentType, IssueId, Notice, NoticeKind, Question,
    QuestionState,
};

use super::{CommentRow, Draft, announce, load, post};
use crate::agents::AgentRow;
use crate::issues::{self, IssueRow};
use crate::runs::wake;
use crate::store::Json;
use crate::store::schema::comments;
use crate::{Actor, Db, Error, Result, Tx, inbox, input};

pub(crate) const KINDS: [CommentType; 2] = [CommentType::Question, CommentType::Plan];
const MAX_OPTIONS: usize = 10;
const OPTION_CHARS: usize = 200;

/// Replies to a question, or asks for changes to a plan, and wakes the agent that wrote it.
pub fn answer(tx: &mut Tx, actor: &Actor, id: CommentId, answer: Answer) -> Result<Comment> {
    let text = input::filled("text", answer.text, input::BODY_CHARS)?;
    let question = unanswered(tx.db, actor, id)?;
    reply(tx, actor, &question, text)
}

/// Lets the agent carry out its plan. It needs no other on this issue.
pub fn approve(tx: &mut Tx, actor: &Actor, id: CommentId) -> Result<Comment> {
    let mut plan = unanswered(tx.db, actor, id)?;
    if plan.kind != CommentType::Plan {
        return Err(Error::invalid("that is a question, not a plan")
            .hint("Answer it in words, or with one of its options."));
    }
    settle(tx, actor, &mut plan, QuestionState::Approved)?;
    reply(tx, actor, &plan, "The plan is approved. Go ahead.".to_owned())
}

fn unanswered(db: &mut Db, actor: &Actor, id: CommentId) -> Result<CommentRow> {
    actor.require_person()?;
    let comment = load(db, actor, id)?;
    match comment.question.as_ref().map(|question| question.state) {
        None => Err(Error::invalid("that comment is neither a question nor a plan")),
        Some(QuestionState::Open) => Ok(comment),
        Some(state) => Err(Error::conflict("already_answered", format_args!("it has been {state} already"))
            .hint("Reply to the comment to say more.")),
    }
}

fn reply(tx: &mut Tx, actor: &Actor, question: &CommentRow, content: String) -> Result<Comment> {
    let issue = issues::load(tx.db, actor, question.issue_id)?;
    let draft = Draft { content, kind: CommentType::Comment, parent: Some(question.id), run: None };
    let answer = post(tx, actor, &issue, draft)?;
    wake::after_answer(tx, actor, &issue, question, &answer)?;
    Ok(answer.into())
}

/// Gives a question that was just posted answers to choose from.
pub(crate) fn offer(tx: &mut Tx, question: &mut CommentRow, options: &[String]) -> Result<()> {
    input::at_most("options", options.len(), MAX_OPTIONS)?;
    let mut checked = Vec::new();
    for option in options {
        let option = input::line("an option", option, OPTION_CHARS)?;
        if !checked.contains(&option) {
            checked.push(option);
        }
    }
    store(tx, question, Question { options: checked, state: QuestionState::Open })
}

/// Oldest first.
pub(crate) fn open(db: &mut Db, issues: &[IssueId]) -> Result<Vec<CommentRow>> {
    let mut rows = all(db, issues)?;
    rows.retain(|row| is(row, QuestionState::Open));
    Ok(rows)
}

/// Stops waiting for answers to what the agent has asked, if it is of these `kinds`. False if nothing was.
pub(crate) fn close(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueId,
    agent: AgentId,
    kinds: &[CommentType],
) -> Result<bool> {
    let mut own = open(tx.db, &[issue])?;
    own.retain(|row| row.author_id == agent.into() && kinds.contains(&row.kind));
    own.iter_mut().try_for_each(|row| settle(tx, actor, row, QuestionState::Answered))?;
    Ok(!own.is_empty())
}

/// Has the issue show what waits for an answer, unless it has something as pressing to say.
pub(crate) fn mark(db: &mut Db, issue: &mut IssueRow) -> Result<()> {
    let shown = issue.notice.as_ref().map(|notice| notice.kind);
    let gives_way =
        matches!(shown, None | Some(NoticeKind::NoChanges | NoticeKind::Question | NoticeKind::Plan));
    if !gives_way || issue.category.is_closed() {
        return Ok(());
    }
    if let Some(row) = open(db, &[issue.id])?.pop() {
        let kind = if row.kind == CommentType::Plan { NoticeKind::Plan } else { NoticeKind::Question };
        let text = input::clip(row.content.trim(), 500);
        issue.notice = Some(Json::new(Notice { kind, text, task_id: row.run_id }));
    }
    Ok(())
}

/// Whether the agent has to have a plan approved before it may change anything for the issue.
pub(crate) fn owes_plan(db: &mut Db, issue: IssueId, agent: &AgentRow) -> Result<bool> {
    let approved = |row: &CommentRow| row.author_id == agent.id.into() && is(row, QuestionState::Approved);
    Ok(agent.requires_plan_approval && !all(db, &[issue])?.iter().any(approved))
}

fn all(db: &mut Db, issues: &[IssueId]) -> Result<Vec<CommentRow>> {
    if issues.is_empty() {
        return Ok(Vec::new());
    }
    let asking = comments::table.filter(comments::question.is_not_null()).order(comments::seq).into_boxed();
    Ok(any_of!(asking, comments::issue_id, issues).load(db)?)
}

fn is(row: &CommentRow, state: QuestionState) -> bool {
    row.question.as_ref().is_some_and(|question| question.state == state)
}

fn settle(tx: &mut Tx, actor: &Actor, row: &mut CommentRow, state: QuestionState) -> Result<()> {
    let question = row.question.take().map(Json::into_inner).unwrap_or_default();
    store(tx, row, Question { state, ..question })?;
    announce(tx, actor, row.id, row.issue_id, Action::Updated)?;
    inbox::refresh(tx, actor, row.issue_id)
}

fn store(tx: &mut Tx, row: &mut CommentRow, question: Question) -> Result<()> {
    row.question = Some(Json::new(question));
    diesel::update(comments::table.find(row.id)).set(comments::question.eq(&row.question)).execute(tx.db)?;
    Ok(())
}
