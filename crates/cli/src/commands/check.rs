//! `project check` and `issue check`.

use anyhow::Result;
use clap::Subcommand;
use muster_api::{AnyId, Check, CheckSettings, ProjectId};

use super::ensure_changes;
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::resolve::{Named, pick, pick_exactly};
use crate::session::Session;

/// `Owner` is the argument that names the project or the issue.
#[derive(Subcommand)]
pub enum Command<Owner: clap::Args> {
    /// List the checks
    List {
        #[command(flatten)]
        owner: Owner,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Add a command that must succeed on an agent's commit before it goes to review
    #[command(mut_arg("run", |run| run.required(true)))]
    Add {
        #[command(flatten)]
        owner: Owner,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a check
    Update {
        #[command(flatten)]
        owner: Owner,
        /// The check's name or id
        check: String,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Remove a check
    Remove {
        #[command(flatten)]
        owner: Owner,
        /// The check's whole name, or its id
        check: String,
    },
}

#[derive(clap::Args)]
pub struct Fields {
    /// A shell command, run at the root of a clean checkout
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// What to call it, if not the start of the command
    #[arg(long)]
    name: Option<String>,
    /// How long it may take; 1800 unless set
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<i32>,
    /// Only for this repository; unless set, or if empty, for each that the work changes
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
}

impl From<Fields> for CheckSettings {
    fn from(fields: Fields) -> Self {
        Self {
            name: fields.name,
            command: fields.run,
            timeout_seconds: fields.timeout,
            repository_url: fields.repo,
        }
    }
}

pub enum List {
    Project(ProjectId),
    Issue(String),
}

impl List {
    async fn all(&self, session: &Session<'_>) -> Result<Vec<Check>> {
        Ok(match self {
            Self::Project(project) => session.client.project_checks(*project).await?,
            Self::Issue(issue) => session.client.issue_checks(issue).await?,
        })
    }

    /// An issue's commands must not reach a check of its whole project.
    async fn own(&self, session: &Session<'_>) -> Result<Vec<Check>> {
        let mut checks = self.all(session).await?;
        checks.retain(|check| check.issue_id.is_some() == matches!(self, Self::Issue(_)));
        Ok(checks)
    }
}

impl Named for Check {
    const KIND: &str = "check";
    const LIST: &str = "muster project check list";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.name
    }
}

pub async fn run<Owner: clap::Args>(
    command: Command<Owner>,
    session: &Session<'_>,
    find: impl AsyncFnOnce(Owner) -> Result<List>,
) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { owner, output } => {
            let checks = find(owner).await?.all(session).await?;
            output.show(&checks, table(&checks)).await
        }
        Command::Add { owner, fields, output } => {
            let check = match find(owner).await? {
                List::Project(project) => client.add_project_check(project, &fields.into()).await?,
                List::Issue(issue) => client.add_issue_check(&issue, &fields.into()).await?,
            };
            output.show(&check, table(std::slice::from_ref(&check))).await
        }
        Command::Update { owner, check, fields, output } => {
            let changes = CheckSettings::from(fields);
            ensure_changes(&changes)?;
            let check = pick(&check, find(owner).await?.own(session).await?)?;
            let check = client.update_check(check.id, &changes).await?;
            output.show(&check, table(std::slice::from_ref(&check))).await
        }
        Command::Remove { owner, check } => {
            let check = pick_exactly(&check, find(owner).await?.own(session).await?)?;
            client.remove_check(check.id).await?;
            output::note(format!("Removed the check {}.", check.name));
            Ok(())
        }
    }
}

async fn table(checks: &[Check]) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "OF", "REPOSITORY", "LIMIT", "COMMAND"]);
    for check in checks {
        table.row([
            IdStyle::default().of(check.id),
            check.name.clone(),
            if check.issue_id.is_some() { "issue" } else { "project" }.to_owned(),
            check.repository_url.clone().unwrap_or_else(|| "all".to_owned()),
            human::duration(std::time::Duration::from_secs(check.timeout_seconds.unsigned_abs().into())),
            check.command.clone(),
        ]);
    }
    table.print_or("No checks: work goes to review on the agent's word.")
}
