use anyhow::Result;
use muster_api::{Project, ProjectQuery, ProjectStatus};

use crate::flags::one_of;
use crate::output::{self, Details, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct ListArgs {
    /// Only those with this status
    #[arg(long, value_parser = one_of::<ProjectStatus>(ProjectStatus::NAMES))]
    status: Option<ProjectStatus>,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let projects = session.client.projects(&ProjectQuery { status: args.status }).await?.projects;
    if args.output.is_json() {
        return output::print_json(&projects);
    }
    let mut table = Table::new(["ID", "TITLE", "STATUS", "DONE", "REPOSITORY"]);
    for project in &projects {
        let repository = repositories(project).next().unwrap_or_default().to_owned();
        let status = project.status.to_string();
        table.row([args.ids.of(project.id), project.title.clone(), status, progress(project), repository]);
    }
    table.print_or("No projects. Make one with `muster project create --title NAME --repo URL_OR_PATH`.")
}

#[derive(clap::Args)]
pub struct GetArgs {
    /// Its title or id
    project: String,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn get(args: GetArgs, session: &Session<'_>) -> Result<()> {
    let project = session.client.project(session.project_id(&args.project).await?).await?;
    args.output.show(&project, details(&project, session)).await
}

pub async fn details(project: &Project, session: &Session<'_>) -> Result<()> {
    Details::default()
        .field("Title", &project.title)
        .field("ID", project.id)
        .field("Status", project.status)
        .field("Priority", project.priority)
        .field("Lead", session.names(project.lead_id).await?.name(project.lead_type, project.lead_id))
        .optional("Start", project.start_date.as_ref())
        .optional("Due", project.due_date.as_ref())
        .field("Issues done", progress(project))
        .field("Repository", repositories(project).collect::<Vec<_>>().join("\n"))
        .optional("Set-up", project.setup_command.as_ref())
        .field("Publish", project.publish)
        .optional("Description", project.description.as_ref())
        .print()
}

fn progress(project: &Project) -> String {
    format!("{}/{}", project.done_count, project.issue_count)
}

fn repositories(project: &Project) -> impl Iterator<Item = &str> {
    project.resources.iter().map(|resource| resource.resource_ref.url.as_str())
}
