use anyhow::Result;
use muster_api::{
    CreateProject, CreateResource, Priority, ProjectStatus, Publish, ResourceType, UpdateProject,
};

use super::repository;
use super::show::details;
use crate::commands::ensure_changes;
use crate::flags::{clearable, day, look_up, one_of};
use crate::output::{self, JsonByDefault, TableByDefault};
use crate::resolve::pick_exactly;
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Description, "description", "What the project is; the runs of its issues are told");

#[derive(clap::Args)]
struct Fields {
    #[command(flatten)]
    description: Description,
    /// Where it stands
    #[arg(long, value_parser = one_of::<ProjectStatus>(ProjectStatus::NAMES))]
    status: Option<ProjectStatus>,
    /// How much it matters
    #[arg(long, value_parser = one_of::<Priority>(Priority::NAMES))]
    priority: Option<Priority>,
    /// An emoji
    #[arg(long)]
    icon: Option<String>,
    /// The member or agent who leads it
    #[arg(long, value_name = "NAME")]
    lead: Option<String>,
    /// When work starts, such as 2030-01-31, today or today+7
    #[arg(long, value_name = "DAY", value_parser = day)]
    start_date: Option<String>,
    /// When it is due, in the same form
    #[arg(long, value_name = "DAY", value_parser = day)]
    due_date: Option<String>,
    /// A shell command to run once in each new checkout, such as `npm ci`
    #[arg(long, value_name = "COMMAND")]
    setup_command: Option<String>,
    /// When an agent's branch is pushed to the remote, where CI may run it
    #[arg(long, value_name = "WHEN", value_parser = one_of::<Publish>(Publish::NAMES))]
    publish: Option<Publish>,
}

impl Fields {
    async fn changes(self, session: &Session<'_>) -> Result<UpdateProject> {
        let lead = look_up(self.lead, async |name| session.actor(name).await).await?;
        Ok(UpdateProject {
            title: None,
            description: clearable(self.description.source().literal()?),
            icon: clearable(self.icon),
            status: self.status,
            priority: self.priority,
            lead_type: lead.as_ref().map(|lead| lead.as_ref().map(|lead| lead.kind)),
            lead_id: lead.map(|lead| lead.map(|lead| lead.id)),
            start_date: clearable(self.start_date),
            due_date: clearable(self.due_date),
            setup_command: clearable(self.setup_command),
            publish: self.publish,
        })
    }
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// Its title
    #[arg(long)]
    title: String,
    /// A Git URL, or the path of a repository on this computer; may be repeated
    #[arg(long, value_name = "URL_OR_PATH")]
    repo: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let link = |location: &String| {
        let resource_ref = repository::locate(location, session)?;
        Ok(CreateResource { resource_type: ResourceType::GithubRepo, resource_ref, label: None })
    };
    let resources = args.repo.iter().map(link).collect::<Result<_>>()?;
    let fields = args.fields.changes(session).await?;
    let new = CreateProject {
        title: args.title,
        description: fields.description.flatten(),
        icon: fields.icon.flatten(),
        status: fields.status,
        priority: fields.priority,
        lead_type: fields.lead_type.flatten(),
        lead_id: fields.lead_id.flatten(),
        start_date: fields.start_date.flatten(),
        due_date: fields.due_date.flatten(),
        setup_command: fields.setup_command.flatten(),
        publish: fields.publish,
        resources,
    };
    let project = session.client.create_project(&new).await?;
    args.output.show(&project, details(&project, session)).await?;
    project.resources.iter().for_each(repository::report);
    Ok(())
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// Its title or id
    project: String,
    /// Its new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let changes = UpdateProject { title: args.title, ..args.fields.changes(session).await? };
    ensure_changes(&changes)?;
    let project = session.client.update_project(session.project_id(&args.project).await?, &changes).await?;
    args.output.show(&project, details(&project, session)).await
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Its title or id
    project: String,
    /// Its new status
    #[arg(value_parser = one_of::<ProjectStatus>(ProjectStatus::NAMES))]
    status: ProjectStatus,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn set_status(args: StatusArgs, session: &Session<'_>) -> Result<()> {
    let changes = UpdateProject { status: Some(args.status), ..UpdateProject::default() };
    let project = session.client.update_project(session.project_id(&args.project).await?, &changes).await?;
    let sentence = format!("{} is now {}.", project.title, project.status);
    args.output.show(&project, async { output::print(sentence) }).await
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    /// Its whole title or id
    project: String,
    #[command(flatten)]
    _output: JsonByDefault,
}

pub async fn delete(args: DeleteArgs, session: &Session<'_>) -> Result<()> {
    let project = pick_exactly(&args.project, session.projects().await?)?;
    session.client.delete_project(project.id).await?;
    output::note(format!("Deleted {}.", project.title));
    Ok(())
}
