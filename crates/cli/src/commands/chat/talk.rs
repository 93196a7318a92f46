//! Talking in a terminal. Replies go to stdout, and what the agent does on the way to stderr.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use muster_api::{
    ChatId, ChatMessage, ChatMessageQuery, ChatRole, CreateChat, MessageQuery, MessageType, Run, RunId,
    SendChatMessage, Step,
};
use muster_client::Client;
use tokio::time::sleep;

use super::{Target, print_files};
use crate::commands::attachment::Attachments;
use crate::commands::run_view;
use crate::error::{Exit, Silent};
use crate::flags::look_up;
use crate::output::{self, TableByDefault, Text, style};
use crate::session::Session;
use crate::text_flags::{FileScope, read_stdin};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct NewArgs {
    /// The agent's name or id
    agent: String,
    /// Tell the agent of this project, and let it read the repository
    #[arg(long)]
    project: Option<String>,
    #[command(flatten)]
    speech: Speech,
}

#[derive(clap::Args)]
pub struct SendArgs {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    speech: Speech,
}

#[derive(clap::Args)]
struct Speech {
    /// What to say. Without it, a terminal takes a message per line until Ctrl-D, and a pipe is one message
    message: Option<String>,
    #[command(flatten)]
    files: Attachments,
    /// Do not wait for the reply
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn new(args: NewArgs, session: &Session<'_>) -> Result<()> {
    let agent_id = session.agent_id(&args.agent).await?;
    let project_id =
        look_up(args.project, async |project| session.project_id(project).await).await?.flatten();
    let wanted = CreateChat { agent_id, project_id, title: None };
    let open = async || {
        let chat = session.client.create_chat(&wanted).await?.id;
        output::note(Text::styled(
            style::FAINT,
            format!("Go on later with `muster chat send {}`.", chat.short()),
        ));
        Ok(chat)
    };
    converse(args.speech, &session.client, open).await
}

pub async fn send(args: SendArgs, client: &Client) -> Result<()> {
    let chat = args.target.find(client).await?.id;
    converse(args.speech, client, async || Ok(chat)).await
}

pub async fn resume(chat: ChatId, client: &Client) -> Result<()> {
    let last =
        client.chat_messages(chat, &ChatMessageQuery { before_seq: None, limit: Some(1) }).await?.items.pop();
    client.resume_chat(chat).await?;
    let replies = Reply::default().await_end(client, chat, last.map_or(0, |message| message.seq)).await?;
    replies.iter().try_for_each(show)?;
    require_answer(&replies)
}

/// The chat is opened only once there is something to say.
async fn converse(speech: Speech, client: &Client, open: impl AsyncFnOnce() -> Result<ChatId>) -> Result<()> {
    let Speech { message, files, no_wait, output } = speech;
    let is_dialogue = message.is_none() && std::io::stdin().is_terminal();
    let mut next = match message {
        None if is_dialogue => next_line()?,
        None => Some(read_stdin()?),
        given => given,
    };
    let Some(first) = &next else { return Ok(()) };
    let uploaded = files.upload(FileScope::ANYWHERE, client).await?;
    if first.trim().is_empty() && uploaded.is_empty() {
        bail!("the message is empty; give it as an argument or on stdin");
    }
    let mut attachment_ids = Some(uploaded);
    let chat = open().await?;
    while let Some(content) = next.take() {
        let sent = client
            .send_to_chat(chat, &SendChatMessage { content, attachment_ids: attachment_ids.take() })
            .await?;
        if no_wait {
            output.show(&sent, async { output::print("Sent.") }).await?;
        } else {
            let replies = Reply::default().await_end(client, chat, sent.seq).await?;
            output
                .show(replies.last().context("the chat has no reply")?, async {
                    replies.iter().try_for_each(show)
                })
                .await?;
            if !is_dialogue {
                return require_answer(&replies);
            }
        }
        next = if is_dialogue { next_line()? } else { None };
    }
    Ok(())
}

/// `None` at the end of the input.
fn next_line() -> Result<Option<String>> {
    loop {
        write!(std::io::stderr(), "> ")?;
        match std::io::stdin().lines().next().transpose()? {
            Some(line) if line.trim().is_empty() => {}
            line => return Ok(line),
        }
    }
}

fn show(message: &ChatMessage) -> Result<()> {
    match message.role {
        ChatRole::System => output::note(Text::styled(style::CAUTION, &message.content)),
        _ => output::print(message.content.trim_end())?,
    }
    print_files(message)
}

fn require_answer(replies: &[ChatMessage]) -> Result<()> {
    if replies.last().is_none_or(|reply| reply.role != ChatRole::Assistant) {
        bail!(Silent(Exit::Failure as u8));
    }
    Ok(())
}

/// What has been shown of the turn in progress.
#[derive(Default)]
struct Reply {
    turn: Option<(RunId, i64)>,
    wait: Option<String>,
    /// Words are held back until more follows, as the last of them are the reply.
    words: Option<Step>,
}

impl Reply {
    /// Shows the agent at work until the chat is idle, then returns what it said after `seq`.
    async fn await_end(mut self, client: &Client, chat: ChatId, seq: i64) -> Result<Vec<ChatMessage>> {
        while let Some(turn) = client.chat(chat).await?.task {
            self.follow(client, turn).await?;
            sleep(POLL).await;
        }
        let mut messages =
            client.chat_messages(chat, &ChatMessageQuery { before_seq: None, limit: Some(20) }).await?.items;
        messages.retain(|message| message.seq > seq && message.role != ChatRole::User);
        Ok(messages)
    }

    async fn follow(&mut self, client: &Client, turn: Run) -> Result<()> {
        let wait = turn.wait.map(|wait| wait.text);
        if let Some(text) = wait.as_ref().filter(|_| wait != self.wait) {
            output::note(Text::styled(style::FAINT, format!("Waiting. {text}.")));
        }
        self.wait = wait;
        let since = self.turn.filter(|(id, _)| *id == turn.id).map(|(_, seq)| seq);
        for message in client.messages(turn.id, &MessageQuery { since, limit: None }).await?.items {
            self.turn = Some((turn.id, message.seq));
            let earlier = self.words.take();
            let step = if message.step.kind == MessageType::Text {
                self.words = Some(message.step);
                None
            } else {
                Some(message.step)
            };
            earlier.iter().chain(&step).filter_map(run_view::glimpse).for_each(output::note);
        }
        Ok(())
    }
}
