use anyhow::{Context, Result};
use muster_api::{
    ActorType, AutopilotStatus, AutopilotSubscriber, AutopilotTemplate, CreateAutopilot, ExecutionMode,
    Priority, TriggerKind, UpdateAutopilot, UserId,
};

use super::{Target, show};
use crate::commands::ensure_changes;
use crate::error::Problem;
use crate::flags::{clearable, look_up, one_of};
use crate::output::{self, IdStyle, JsonByDefault};
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Runbook, "description", "The runbook: what the agent is to do each time");

#[derive(clap::Args)]
pub struct CreateArgs {
    /// Start from this template, its trigger included; a schedule gets this computer's time zone
    #[arg(long, value_name = "KEY")]
    template: Option<String>,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    fields: Fields,
    /// Pause it, or make it active again
    #[arg(long, value_parser = one_of::<AutopilotStatus>(AutopilotStatus::NAMES))]
    status: Option<AutopilotStatus>,
    /// Remove all subscribers
    #[arg(long, conflicts_with = "subscribers")]
    clear_subscribers: bool,
}

#[derive(clap::Args)]
struct Fields {
    /// Its title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    runbook: Runbook,
    /// The agent that carries it out
    #[arg(long)]
    agent: Option<String>,
    /// Or the squad that does
    #[arg(long, conflicts_with = "agent")]
    squad: Option<String>,
    /// What each firing does: create an issue, run with no issue, or act on the issue that caused it
    #[arg(long, value_parser = one_of::<ExecutionMode>(ExecutionMode::NAMES))]
    mode: Option<ExecutionMode>,
    /// Of its issues, or of its runs that have none
    #[arg(long, value_parser = one_of::<Priority>(Priority::NAMES))]
    priority: Option<Priority>,
    /// The project of its issues, or whose repository its runs get
    #[arg(long)]
    project: Option<String>,
    /// Its issues' title, in which {{date}} is the day of the firing
    #[arg(long, value_name = "TEXT")]
    issue_title_template: Option<String>,
    /// A member who hears the results too; may be repeated, and replaces those there were
    #[arg(long = "subscriber", value_name = "MEMBER")]
    subscribers: Vec<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

impl Fields {
    async fn read(self, session: &Session<'_>) -> Result<UpdateAutopilot> {
        let agent = look_up(self.agent, async |agent| session.agent_id(agent).await).await?.flatten();
        let squad = look_up(self.squad, async |squad| session.squad_id(squad).await).await?.flatten();
        let agent = agent.map(|id| (ActorType::Agent, id.into()));
        let (assignee_type, assignee_id) = agent.or(squad.map(|id| (ActorType::Squad, id.into()))).unzip();
        let mut subscribers = None;
        if !self.subscribers.is_empty() {
            let actors = session.actors().await?;
            let subscriber = |name: &String| {
                Ok(AutopilotSubscriber {
                    user_type: ActorType::Member,
                    user_id: UserId(actors.member(name)?.id.0),
                })
            };
            subscribers = Some(self.subscribers.iter().map(subscriber).collect::<Result<_>>()?);
        }
        Ok(UpdateAutopilot {
            title: self.title,
            description: clearable(self.runbook.source().literal()?),
            assignee_type,
            assignee_id,
            execution_mode: self.mode,
            priority: self.priority,
            project_id: look_up(self.project, async |project| session.project_id(project).await).await?,
            issue_title_template: clearable(self.issue_title_template),
            subscribers,
            status: None,
        })
    }
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let output = args.fields.output;
    let fields = args.fields.read(session).await?;
    let template = look_up(args.template, async |key| template(key, session).await).await?.flatten();
    let base = template.as_ref();
    let new = CreateAutopilot {
        title: fields.title.or(base.map(|it| it.title.clone())).context("--title is required")?,
        description: fields.description.unwrap_or(base.map(|it| it.description.clone())),
        assignee_type: fields.assignee_type,
        assignee_id: fields.assignee_id.context("--agent or --squad is required")?,
        execution_mode: fields.execution_mode.or(base.map(|it| it.execution_mode)),
        priority: fields.priority,
        project_id: fields.project_id.flatten(),
        issue_title_template: fields
            .issue_title_template
            .unwrap_or(base.and_then(|it| it.issue_title_template.clone())),
        subscribers: fields.subscribers,
        triggers: template.map(|template| vec![template.trigger]),
    };
    let autopilot = session.client.create_autopilot(&new).await?;
    output
        .show(&autopilot, show::table(std::slice::from_ref(&autopilot), IdStyle::default(), session))
        .await?;
    if autopilot.trigger_kinds.is_empty() {
        output::hint(format!(
            "Say when it fires: muster autopilot trigger-add {} --cron \"0 9 * * mon-fri\"",
            autopilot.id.short()
        ));
    }
    Ok(())
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let output = args.fields.output;
    let mut changes = UpdateAutopilot { status: args.status, ..args.fields.read(session).await? };
    if args.clear_subscribers {
        changes.subscribers = Some(Vec::new());
    }
    ensure_changes(&changes)?;
    let autopilot = session.client.update_autopilot(args.target.id(session).await?, &changes).await?;
    output.show(&autopilot, show::table(std::slice::from_ref(&autopilot), IdStyle::default(), session)).await
}

async fn template(key: &str, session: &Session<'_>) -> Result<AutopilotTemplate> {
    let mut templates = session.client.autopilot_templates().await?.into_iter();
    let mut template =
        templates.find(|template| template.key.eq_ignore_ascii_case(key)).with_context(|| {
            Problem::new(format!("there is no template `{key}`"))
                .hint("`muster autopilot templates` lists them.")
        })?;
    if template.trigger.kind == Some(TriggerKind::Schedule) {
        template.trigger.timezone = jiff::tz::TimeZone::system().iana_name().map(str::to_owned);
    }
    Ok(template)
}
