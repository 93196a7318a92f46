mod talk;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{
    Chat, ChatHistory, ChatHistoryQuery, ChatId, ChatMessage, ChatMessageQuery, ChatRole, ChatToIssue,
    UpdateChat,
};
use muster_client::Client;

use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault, Text, human, style};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a chat with an agent
    New(talk::NewArgs),
    /// Say more in a chat
    Send(talk::SendArgs),
    /// List your chats, the most recently active first
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Print a chat's messages
    Show {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Stop the reply that is being written
    Stop(Target),
    /// Have the agent answer what a failed or stopped turn left unanswered
    Resume(Target),
    /// Rename a chat
    Rename {
        #[command(flatten)]
        target: Target,
        /// Its new title
        title: String,
    },
    /// Make an issue of a chat, whose conversation and files everyone can then read
    Issue {
        #[command(flatten)]
        target: Target,
        /// The issue's title, if not the chat's
        #[arg(long)]
        title: Option<String>,
        /// Assign it to the chat's agent
        #[arg(long)]
        assign: bool,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Delete a chat for good, with its files and transcripts
    Delete(Target),
    /// In a chat's run: read the conversation
    History(Paging),
    /// In a chat's run: read one thread of the conversation
    Thread {
        /// The thread; the current one if absent
        id: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// The chat's id or title
    chat: String,
}

impl Target {
    async fn find(&self, client: &Client) -> Result<Chat> {
        pick(&self.chat, client.chats().await?)
    }
}

#[derive(clap::Args)]
pub struct Paging {
    /// How many of the newest messages; 50 if absent
    #[arg(long)]
    limit: Option<u32>,
    /// Older ones: the last page's `next_cursor`
    #[arg(long, value_name = "CURSOR")]
    before: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::New(args) => talk::new(args, session).await,
        Command::Send(args) => talk::send(args, client).await,
        Command::List { ids, output } => {
            let chats = client.chats().await?;
            output.show(&chats, async { table(&chats, ids) }).await
        }
        Command::Show { target, output } => {
            let chat = target.find(client).await?;
            let messages = all_messages(client, chat.id).await?;
            output
                .show(&messages, async { messages.iter().try_for_each(|message| print(&chat, message)) })
                .await
        }
        Command::Stop(target) => {
            let chat = target.find(client).await?;
            client.stop_chat(chat.id).await?;
            output::print(if chat.task.is_some() { "Stopped." } else { "Nothing was running." })
        }
        Command::Resume(target) => talk::resume(target.find(client).await?.id, client).await,
        Command::Rename { target, title } => {
            let chat = client.update_chat(target.find(client).await?.id, &UpdateChat { title }).await?;
            output::print(format!("Renamed to {}.", chat.title))
        }
        Command::Issue { target, title, assign, output } => {
            let wanted = ChatToIssue { title, assign: Some(assign) };
            let issue = client.chat_to_issue(target.find(client).await?.id, &wanted).await?;
            output
                .show(&issue, async {
                    output::print(format!("Created {}: {}", issue.identifier, issue.title))
                })
                .await
        }
        Command::Delete(target) => {
            let chat = pick_exactly(&target.chat, client.chats().await?)?;
            client.delete_chat(chat.id).await?;
            output::print(format!("Deleted chat {}.", chat.id.short()))
        }
        Command::History(Paging { limit, before, output }) => {
            let history = client.chat_history(&ChatHistoryQuery { id: None, limit, before }).await?;
            output.show(&history, async { history_table(&history) }).await
        }
        Command::Thread { id, paging: Paging { limit, before, output } } => {
            let history = client.chat_thread(&ChatHistoryQuery { id, limit, before }).await?;
            output.show(&history, async { history_table(&history) }).await
        }
    }
}

/// Oldest first.
async fn all_messages(client: &Client, chat: ChatId) -> Result<Vec<ChatMessage>> {
    let mut messages = Vec::<ChatMessage>::new();
    loop {
        let query = ChatMessageQuery { before_seq: messages.first().map(|oldest| oldest.seq), limit: None };
        let page = client.chat_messages(chat, &query).await?;
        messages.splice(..0, page.items);
        if !page.truncated {
            return Ok(messages);
        }
    }
}

fn print(chat: &Chat, message: &ChatMessage) -> Result<()> {
    let author = match message.role {
        ChatRole::User => "You",
        ChatRole::Assistant => &chat.agent_name,
        ChatRole::System => "Muster",
    };
    let when = format!("  {}", human::when(message.created_at));
    output::print(Text::styled(style::STRONG, author) + Text::styled(style::FAINT, when))?;
    output::print(message.content.trim_end())?;
    print_files(message)?;
    output::print("")
}

fn print_files(message: &ChatMessage) -> Result<()> {
    message.attachments.iter().try_for_each(|file| {
        output::print(Text::styled(
            style::ACCENT,
            format!("{}: muster attachment download {}", file.filename, file.id),
        ))
    })
}

fn table(chats: &[Chat], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "AGENT", "STATE", "ACTIVE", "TITLE"]);
    for chat in chats {
        let state = match (&chat.task, chat.can_resume) {
            (Some(turn), _) => turn.status.as_str(),
            (None, true) => "unanswered",
            (None, false) => "",
        };
        table.row([
            ids.of(chat.id),
            chat.agent_name.clone(),
            state.to_owned(),
            human::when(chat.updated_at),
            chat.title.clone(),
        ]);
    }
    table.print_or("No chats. Start one with `muster chat new AGENT`.")
}

fn history_table(history: &ChatHistory) -> Result<()> {
    let mut table = Table::new(["WHEN", "AUTHOR", "TEXT"]);
    for message in &history.messages {
        table.row([human::when(message.ts), message.author.clone(), message.text.clone()]);
    }
    table.print_or("No messages.")?;
    if let Some(cursor) = &history.next_cursor {
        output::hint(format!("For older ones, add --before {cursor}"));
    }
    Ok(())
}
