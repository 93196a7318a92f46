mod edit;
mod history;
mod show;
mod triggers;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{AutopilotId, AutopilotQuery, AutopilotStatus, FireQuery, FiringId, ScheduleQuery};

use crate::output::{self, IdStyle, JsonByDefault, TableByDefault};
use crate::resolve::{best, choose, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the autopilots
    List {
        /// active, paused or archived; commas separate several
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show an autopilot and its triggers
    Get {
        #[command(flatten)]
        target: Target,
        /// Include its webhooks' addresses
        #[arg(long)]
        show_secrets: bool,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Make an autopilot, which acts with your rights
    Create(edit::CreateArgs),
    /// Change, pause or resume an autopilot
    Update(edit::UpdateArgs),
    /// Archive an autopilot; its history stays
    Delete(Target),
    /// List the templates that `create --template` starts from
    Templates(TableByDefault),
    /// Fire an autopilot now
    Trigger {
        #[command(flatten)]
        target: Target,
        /// The issue to act on
        #[arg(long)]
        issue: Option<String>,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// List an autopilot's firings, with their outcome, duration and cost
    Runs(history::RunsArgs),
    /// Let firings go on that the workspace's chain limit has stopped
    Continue(history::ContinueArgs),
    /// Print the whole payload that a firing was sent
    Payload {
        #[command(flatten)]
        target: Target,
        /// The firing's whole id
        firing: FiringId,
    },
    /// Add a schedule, a webhook or a workspace event to fire for
    TriggerAdd(triggers::AddArgs),
    /// Change a trigger
    TriggerUpdate(triggers::UpdateArgs),
    /// Delete a trigger
    TriggerDelete(triggers::Target),
    /// Give a webhook a new address; the old one stops working at once
    TriggerRotateUrl(triggers::RotateArgs),
    /// Say a schedule in words, and when it would fire
    Preview {
        /// Five cron fields, such as "0 9 * * mon-fri"
        #[arg(long)]
        cron: String,
        /// Such as Europe/Berlin; UTC if absent
        #[arg(long)]
        timezone: Option<String>,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// List what an autopilot's webhooks have been sent
    Deliveries {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Deliver a webhook's body again
    Replay(history::ReplayArgs),
}

#[derive(clap::Args)]
#[group(id = "which-autopilot")]
pub struct Target {
    /// The autopilot's title or id
    autopilot: String,
}

impl Target {
    /// Of those that fit equally well, one in use beats an archived one.
    async fn id(&self, session: &Session<'_>) -> Result<AutopilotId> {
        if let Ok(id) = self.autopilot.parse() {
            return Ok(id);
        }
        let all = AutopilotQuery { status: Some(AutopilotStatus::NAMES.join(",")), ..Default::default() };
        let matches = best(&self.autopilot, session.client.autopilots(&all).await?.autopilots);
        let matches = crate::resolve::prefer(matches, |it| it.status != AutopilotStatus::Archived);
        Ok(choose(&self.autopilot, matches)?.id)
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { status, ids, output } => {
            let list = client.autopilots(&AutopilotQuery { status, ..Default::default() }).await?;
            output.show(&list, show::table(&list.autopilots, ids, session)).await
        }
        Command::Get { target, show_secrets, output } => {
            show::one(client.autopilot(target.id(session).await?).await?, show_secrets, output, session).await
        }
        Command::Create(args) => edit::create(args, session).await,
        Command::Update(args) => edit::update(args, session).await,
        Command::Delete(target) => {
            let autopilot = pick_exactly(
                &target.autopilot,
                client.autopilots(&AutopilotQuery::default()).await?.autopilots,
            )?;
            client.archive_autopilot(autopilot.id).await?;
            output::print(format!("Archived {}.", autopilot.title))
        }
        Command::Templates(output) => {
            let templates = client.autopilot_templates().await?;
            output.show(&templates, async { show::templates(&templates) }).await
        }
        Command::Trigger { target, issue, output } => {
            let firing = client.fire(target.id(session).await?, &FireQuery { issue }).await?;
            output
                .show(&firing, history::table(std::slice::from_ref(&firing), IdStyle::default(), session))
                .await
        }
        Command::Runs(args) => history::runs(args, session).await,
        Command::Continue(args) => history::continue_chains(args, session).await,
        Command::Payload { target, firing } => {
            output::print_json(&client.firing(target.id(session).await?, firing).await?.trigger_payload)
        }
        Command::TriggerAdd(args) => triggers::add(args, session).await,
        Command::TriggerUpdate(args) => triggers::update(args, session).await,
        Command::TriggerDelete(target) => triggers::delete(target, session).await,
        Command::TriggerRotateUrl(args) => triggers::rotate(args, session).await,
        Command::Preview { cron, timezone, output } => {
            let query = ScheduleQuery { cron_expression: cron, timezone };
            let preview = client.preview_schedule(&query).await?;
            output.show(&preview, async { show::preview(&preview, query.timezone.as_deref()) }).await
        }
        Command::Deliveries { target, ids, output } => {
            let deliveries = client.deliveries(target.id(session).await?).await?;
            output.show(&deliveries, async { history::deliveries(&deliveries, ids) }).await
        }
        Command::Replay(args) => history::replay(args, session).await,
    }
}
