//! Conversations on a platform, and the chats that they are made of.
//!
//! A chat is one person's, and its turns act for them. So everyone who speaks in a group's thread has a
//! chat of their own, whose turns are also told what the others said there. Nothing can be added to
//! such a chat from elsewhere, so all that they share is what the thread already shows.

use diesel::dsl::{exists, not};
use diesel::prelude::*;
use muster_api::{
    AttachmentId, BotId, BotThreadId, ChatId, ChatMessage, ChatRole, RunKind, RunStatus, Timestamp, UserId,
    Wait, WaitReason,
};

use super::BotRow;
use super::intake::{Message, Speaker};
use super::outbox::Reply;
use crate::runs::errand;
use crate::store::Json;
use crate::store::schema::{bot_chats, bot_issues, bot_outbox, bot_threads, runs};
use crate::tokens::DAY;
use crate::{Actor, Db, Result, Tx, chats};

#[derive(Debug, Queryable, Insertable)]
#[diesel(table_name = bot_threads)]
pub(super) struct ThreadRow {
    pub id: BotThreadId,
    pub bot_id: BotId,
    conversation: String,
    pub is_direct: bool,
    round: i32,
    updated_at: Timestamp,
    pub sealed_place: Vec<u8>,
}

#[derive(Debug, Queryable, Insertable)]
#[diesel(table_name = bot_chats, treat_none_as_default_value = false)]
struct PartRow {
    chat_id: ChatId,
    thread_id: BotThreadId,
    round: i32,
    user_id: UserId,
    told_wait: Option<Json<WaitReason>>,
}

/// Who else takes part in a chat.
pub(crate) struct Company {
    /// Those of its thread since that last started afresh, itself included.
    pub chats: Vec<ChatId>,
    pub is_group: bool,
}

pub(super) fn find(db: &mut Db, bot: BotId, conversation: &str) -> Result<Option<BotThreadId>> {
    let named = bot_threads::bot_id.eq(bot).and(bot_threads::conversation.eq(conversation));
    Ok(bot_threads::table.filter(named).select(bot_threads::id).first(db).optional()?)
}

/// The thread that `message` is in, `known` or new, whose replies now go to its place.
pub(super) fn touch(
    tx: &mut Tx,
    bot: BotId,
    known: Option<BotThreadId>,
    message: &Message,
) -> Result<ThreadRow> {
    let id = known.unwrap_or_else(BotThreadId::random);
    let sealed_place = tx.key.seal(&message.place, id.0.as_bytes())?;
    if known.is_some() {
        let news = (bot_threads::sealed_place.eq(sealed_place), bot_threads::updated_at.eq(tx.now));
        diesel::update(bot_threads::table.find(id)).set(news).execute(tx.db)?;
    } else {
        let (conversation, is_direct) = (message.conversation.clone(), message.is_direct);
        let row = ThreadRow {
            id,
            bot_id: bot,
            conversation,
            is_direct,
            round: 0,
            updated_at: tx.now,
            sealed_place,
        };
        diesel::insert_into(bot_threads::table).values(&row).execute(tx.db)?;
    }
    load(tx.db, id)
}

pub(super) fn load(db: &mut Db, id: BotThreadId) -> Result<ThreadRow> {
    Ok(bot_threads::table.find(id).first(db)?)
}

/// For everyone in it.
pub(super) fn start_afresh(tx: &mut Tx, thread: &ThreadRow) -> Result<()> {
    diesel::update(bot_threads::table.find(thread.id))
        .set(bot_threads::round.eq(thread.round + 1))
        .execute(tx.db)?;
    Ok(())
}

pub(super) fn say(tx: &mut Tx, speaker: &Speaker, text: String, files: &[AttachmentId]) -> Result<()> {
    let Speaker { bot, link, actor, .. } = speaker;
    let ThreadRow { id: thread_id, round, .. } = load(tx.db, speaker.thread.id)?;
    let own = parts(tx.db, speaker)?.into_iter().find(|part| part.round == round);
    let chat = match own {
        Some(part) => part.chat_id,
        None => {
            let project = bot.project(tx.db, actor)?;
            let chat_id = chats::open_elsewhere(tx, actor, bot.agent_id, project, bot.platform.into())?;
            let part = PartRow { chat_id, thread_id, round, user_id: link.user_id, told_wait: None };
            diesel::insert_into(bot_chats::table).values(&part).execute(tx.db)?;
            chat_id
        }
    };
    note_told_wait(tx, chat, None)?;
    chats::hear(tx, actor, chat, text, files).map(drop)
}

/// The speaker's own turns only.
pub(super) fn stop(tx: &mut Tx, speaker: &Speaker) -> Result<()> {
    let own: Vec<ChatId> = parts(tx.db, speaker)?.iter().map(|part| part.chat_id).collect();
    if errand::active_turns(tx.db, &speaker.actor, &own)?.is_empty() {
        return Reply::new("Nothing is being written for you here.").queue(tx, speaker.thread);
    }
    own.into_iter().try_for_each(|chat| errand::stop_turn(tx, &speaker.actor, chat))
}

fn parts(db: &mut Db, speaker: &Speaker) -> Result<Vec<PartRow>> {
    let own = bot_chats::thread_id.eq(speaker.thread.id).and(bot_chats::user_id.eq(speaker.link.user_id));
    Ok(bot_chats::table.filter(own).load(db)?)
}

/// None for a chat in Muster itself, or one whose bot has been removed.
fn part_of(db: &mut Db, chat: ChatId) -> Result<Option<(PartRow, ThreadRow)>> {
    let Some(part) = bot_chats::table.find(chat).first::<PartRow>(db).optional()? else { return Ok(None) };
    let thread = load(db, part.thread_id)?;
    Ok(Some((part, thread)))
}

pub(crate) fn company(db: &mut Db, chat: ChatId) -> Result<Company> {
    let Some((part, thread)) = part_of(db, chat)? else {
        return Ok(Company { chats: vec![chat], is_group: false });
    };
    let together = bot_chats::thread_id.eq(thread.id).and(bot_chats::round.eq(part.round));
    let chats = bot_chats::table.filter(together).select(bot_chats::chat_id).load(db)?;
    Ok(Company { chats, is_group: !thread.is_direct })
}

/// Passes on how a turn ended. A failure's own words can name machines and paths, so no group hears them.
pub(crate) fn turn_ended(tx: &mut Tx, message: &ChatMessage, has_failed: bool) -> Result<()> {
    let Some((_, thread)) = part_of(tx.db, message.chat_id)? else { return Ok(()) };
    note_told_wait(tx, message.chat_id, None)?;
    let page = format!("chats/{}", message.chat_id);
    let reply = match message.role {
        ChatRole::Assistant => Reply::written(&message.content, &message.attachments, page),
        _ if has_failed => {
            let why = if thread.is_direct { message.content.as_str() } else { "" };
            Reply::new(format!("I could not answer. Write again to have me retry.\n\n{why}"))
                .with_page("See what went wrong", page)
        }
        _ => Reply::new(message.content.as_str()),
    };
    reply.queue(tx, &thread)
}

/// A turn that waits for something of which its thread has not heard.
pub(super) struct Delay {
    chat: ChatId,
    thread: ThreadRow,
    wait: Wait,
}

pub(super) fn untold_delays(db: &mut Db, system: &Actor, bot: &BotRow) -> Result<Vec<Delay>> {
    let queued: Vec<ChatId> = runs::table
        .filter(runs::completed_at.is_null().and(runs::status.eq(RunStatus::Queued)))
        .filter(runs::agent_id.eq(bot.agent_id).and(runs::kind.eq(RunKind::Chat)))
        .select(runs::errand_id.assume_not_null())
        .load(db)?;
    let mut delays = Vec::new();
    if queued.is_empty() {
        return Ok(delays);
    }
    for turn in errand::active_turns(db, system, &queued)? {
        if let Some((chat, wait)) = turn.chat_session_id.zip(turn.wait.filter(is_long))
            && let Some((part, thread)) = part_of(db, chat)?
            && thread.bot_id == bot.id
            && part.told_wait.as_deref() != Some(&wait.reason)
        {
            delays.push(Delay { chat, thread, wait });
        }
    }
    Ok(delays)
}

impl Delay {
    pub fn tell(self, tx: &mut Tx) -> Result<()> {
        note_told_wait(tx, self.chat, Some(self.wait.reason))?;
        Reply::new(format!("I will answer when I can. {}.", explain(&self.wait, &self.thread)))
            .with_page("Open the chat", format!("chats/{}", self.chat))
            .queue(tx, &self.thread)
    }
}

/// Whether it is more than waiting one's turn.
pub(super) fn is_long(wait: &Wait) -> bool {
    use WaitReason::{AgentBusy, LocalDirectory, MachineBusy, Retrying};
    !matches!(wait.reason, AgentBusy | MachineBusy | LocalDirectory | Retrying)
}

/// A group may hold outsiders, who hear of no amount, machine or person.
pub(super) fn explain<'a>(wait: &'a Wait, thread: &ThreadRow) -> &'a str {
    match wait.reason {
        _ if thread.is_direct => wait.text.trim_end_matches('.'),
        WaitReason::OverBudget => "A budget is used up",
        WaitReason::Quota => "The model's quota is used up",
        WaitReason::MachineOffline => "The agent's machine is offline",
        _ => "Something in Muster needs a person first",
    }
}

fn note_told_wait(tx: &mut Tx, chat: ChatId, reason: Option<WaitReason>) -> Result<()> {
    let told = bot_chats::told_wait.eq(reason.map(Json::new));
    diesel::update(bot_chats::table.find(chat)).set(told).execute(tx.db)?;
    Ok(())
}

pub(crate) fn forget_chat(tx: &mut Tx, chat: ChatId) -> Result<()> {
    diesel::delete(bot_chats::table.find(chat)).execute(tx.db)?;
    Ok(())
}

pub(super) fn forget_bot(tx: &mut Tx, bot: BotId) -> Result<()> {
    let own = bot_threads::table.filter(bot_threads::bot_id.eq(bot));
    diesel::delete(bot_chats::table.filter(bot_chats::thread_id.eq_any(own.select(bot_threads::id))))
        .execute(tx.db)?;
    diesel::delete(bot_issues::table.filter(bot_issues::bot_id.eq(bot))).execute(tx.db)?;
    diesel::delete(bot_outbox::table.filter(bot_outbox::bot_id.eq(bot))).execute(tx.db)?;
    diesel::delete(own).execute(tx.db)?;
    Ok(())
}

/// Such as those in which only a stranger has spoken.
pub(super) fn forget_unused(tx: &mut Tx, bot: BotId) -> Result<()> {
    let unused = bot_threads::table
        .filter(bot_threads::bot_id.eq(bot).and(bot_threads::updated_at.lt(tx.now - DAY)))
        .filter(not(exists(bot_chats::table.filter(bot_chats::thread_id.eq(bot_threads::id)))))
        .filter(not(exists(bot_issues::table.filter(bot_issues::thread_id.eq(bot_threads::id)))))
        .filter(not(exists(bot_outbox::table.filter(bot_outbox::thread_id.eq(bot_threads::id)))));
    diesel::delete(unused).execute(tx.db)?;
    Ok(())
}
