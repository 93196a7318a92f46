mod credentials;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use muster_api::{AnyId, Bot, ChannelLink, ChannelPlatform, CreateBot, UpdateBot};
use muster_client::Client;

use self::credentials::Credentials;
use crate::error::Problem;
use crate::flags::{look_up, one_of};
use crate::output::{self, Table, TableByDefault, human};
use crate::resolve::{Named, pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the bots, and how each is doing
    List(TableByDefault),
    /// Give an agent a bot. Its secrets are asked for, or read from stdin a line each
    Add {
        /// Where the bot is
        #[arg(value_parser = one_of::<ChannelPlatform>(ChannelPlatform::NAMES))]
        platform: ChannelPlatform,
        /// The agent that answers
        #[arg(long)]
        agent: String,
        /// The project that its chats can read and its issues are filed in
        #[arg(long)]
        project: Option<String>,
        #[command(flatten)]
        credentials: Credentials,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Replace a bot's credentials, or with --project change only that
    Update {
        /// Its name or id
        bot: String,
        /// The project that its chats can read and its issues are filed in; "" for none
        #[arg(long, conflicts_with_all = ["app_id", "region"])]
        project: Option<String>,
        #[command(flatten)]
        credentials: Credentials,
    },
    /// Try a bot's credentials now, and fail if they do not work
    Check {
        /// Its name or id; all of them if not given
        bot: Option<String>,
    },
    /// Remove a bot. People keep their chats with it
    Remove {
        /// Its whole name or id
        bot: String,
    },
    /// List the accounts on chat platforms that act as you, or for an admin as anyone
    Links(TableByDefault),
    /// Print the code that lets your account on a chat platform act as you
    Link {
        /// The address that the bot gave you
        address: String,
    },
    /// Stop an account on a chat platform from acting as a member
    Unlink {
        /// The account's whole name, or the link's id
        link: String,
    },
}

impl Named for Bot {
    const KIND: &str = "bot";
    const LIST: &str = "`muster channel list`";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.name
    }
}

impl Named for ChannelLink {
    const KIND: &str = "link";
    const LIST: &str = "`muster channel links`";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.sender_name
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let project_id = async |project| look_up(project, async |name| session.project_id(name).await).await;
    match command {
        Command::List(output) => {
            let bots = client.bots().await?;
            output.show(&bots, async { table(&bots) }).await
        }
        Command::Add { platform, agent, project, credentials, output } => {
            let (agent_id, project_id) =
                (session.agent_id(&agent).await?, project_id(project).await?.flatten());
            let new = CreateBot { agent_id, project_id, credentials: credentials.read(platform)? };
            let bot = client.create_bot(&new).await?;
            let added =
                format!("Added {} for {}. Write to it to link your account.", title(&bot), bot.agent_name);
            output.show(&bot, async { output::print(added) }).await
        }
        Command::Update { bot, project, credentials } => {
            let bot = pick(&bot, client.bots().await?)?;
            let credentials = project.is_none().then(|| credentials.read(bot.platform)).transpose()?;
            let changes = UpdateBot { project_id: project_id(project).await?, credentials };
            output::note(format!("Updated {}.", title(&client.update_bot(bot.id, &changes).await?)));
            Ok(())
        }
        Command::Check { bot } => check(client, bot).await,
        Command::Remove { bot } => {
            let bot = pick_exactly(&bot, client.bots().await?)?;
            client.delete_bot(bot.id).await?;
            output::note(format!("Removed {}.", title(&bot)));
            Ok(())
        }
        Command::Links(output) => {
            let links = client.channel_links().await?;
            output.show(&links, async { links_table(&links) }).await
        }
        Command::Link { address } => link(client, &address).await,
        Command::Unlink { link } => {
            let link = pick_exactly(&link, client.channel_links().await?)?;
            client.delete_channel_link(link.id).await?;
            output::note(format!("{} no longer acts as {}.", link.sender_name, link.user_name));
            Ok(())
        }
    }
}

/// One that fails does not keep the others from being tried.
async fn check(client: &Client, name: Option<String>) -> Result<()> {
    let all = client.bots().await?;
    let bots = match name {
        Some(name) => vec![pick(&name, all)?],
        None => all,
    };
    ensure!(!bots.is_empty(), Problem::new("there are no bots").hint("Add one with `muster channel add`."));
    let mut failures = Vec::new();
    for bot in bots {
        match client.check_bot(bot.id).await {
            Ok(_) => output::print(format!("{}: the credentials work", title(&bot)))?,
            Err(error) => failures.push(format!("{}: {error}", title(&bot))),
        }
    }
    ensure!(failures.is_empty(), Problem::new(failures.join("\n")));
    Ok(())
}

async fn link(client: &Client, address: &str) -> Result<()> {
    let id = address.trim().rsplit('/').next().and_then(|id| id.parse().ok());
    let id = id.context(
        Problem::new("that is not the address that a bot gives").hint("Write to the bot for one."),
    )?;
    let request = client.link_request(id).await?;
    let code = client.create_link_code(id).await?.code;
    output::note(format!(
        "Send this code to {} from the {} account {} ({}), which will then act as you. Give it to nobody.",
        request.bot_name,
        request.platform.title(),
        request.sender_name,
        request.sender_id
    ));
    output::print(code.expose())
}

fn title(bot: &Bot) -> String {
    format!("{} on {}", bot.name, bot.platform.title())
}

fn table(bots: &[Bot]) -> Result<()> {
    let mut table =
        Table::new(["ID", "PLATFORM", "BOT", "AGENT", "STATE", "LAST MESSAGE", "UNSENT", "PROBLEM"]);
    for bot in bots {
        table.row([
            bot.id.short(),
            bot.platform.title().to_owned(),
            bot.name.clone(),
            bot.agent_name.clone(),
            bot.state.to_string(),
            bot.last_message_at.map_or("never".to_owned(), human::when),
            bot.unsent.to_string(),
            bot.problem.clone().or(bot.send_problem.clone()).unwrap_or_default(),
        ]);
    }
    table.print_or("No bots. Add one with `muster channel add slack --agent NAME`.")
}

fn links_table(links: &[ChannelLink]) -> Result<()> {
    let mut table = Table::new(["ID", "PLATFORM", "ACCOUNT", "ACTS AS", "LINKED"]);
    for link in links {
        table.row([
            link.id.short(),
            link.platform.title().to_owned(),
            link.sender_name.clone(),
            link.user_name.clone(),
            human::when(link.created_at),
        ]);
    }
    table.print_or("No links. Write to a bot to make one.")
}
