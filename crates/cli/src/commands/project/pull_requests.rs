use anyhow::Result;
use muster_api::UpdatePullRequestSettings;

use crate::commands::git_host::mention_a_missing_host;
use crate::output::{Details, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The project's title or id
    project: String,
    /// Open a pull request, with the evidence, when an agent's branch is pushed
    #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    open: Option<bool>,
    /// Send CI failures to the branch's agent
    #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    relay_ci_failures: Option<bool>,
    /// Send it the comments of those who may write to the repository
    #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true)]
    relay_comments: Option<bool>,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(
    Args { project, open, relay_ci_failures, relay_comments, output }: Args,
    session: &Session<'_>,
) -> Result<()> {
    let (client, project) = (&session.client, session.project_id(&project).await?);
    let settings = if open.or(relay_ci_failures).or(relay_comments).is_some() {
        let changes = UpdatePullRequestSettings { open, relay_ci_failures, relay_comments };
        client.update_pull_request_settings(project, &changes).await?
    } else {
        client.pull_request_settings(project).await?
    };
    let word = |is_on| if is_on { "yes" } else { "no" };
    let details = Details::default()
        .field("Opens pull requests", word(settings.open))
        .field("Relays CI failures", word(settings.relay_ci_failures))
        .field("Relays comments", word(settings.relay_comments));
    output.show(&settings, async { details.print() }).await?;
    mention_a_missing_host(session).await;
    Ok(())
}
