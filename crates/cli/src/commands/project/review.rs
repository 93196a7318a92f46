use anyhow::Result;
use muster_api::{ReviewSettings, Reviewer, UpdateReviewSettings};

use crate::output::{Details, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: super::Target,
    /// Have this agent or member review its work; may be repeated
    #[arg(long, value_name = "NAME")]
    add_reviewer: Vec<String>,
    /// No longer have this one; may be repeated
    #[arg(long, value_name = "NAME")]
    remove_reviewer: Vec<String>,
    /// Keep open branches' patches on the server, for review while their machine is off
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    store_patches: Option<bool>,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let project = session.project_id(&args.project.project).await?;
    let mut settings = session.client.review_settings(project).await?;
    let mut reviewers = settings.reviewers.clone();
    for name in &args.remove_reviewer {
        let gone = session.actor(name).await?.id;
        reviewers.retain(|reviewer| reviewer.reviewer_id != gone);
    }
    for name in &args.add_reviewer {
        let actor = session.actor(name).await?;
        reviewers.push(Reviewer { reviewer_type: actor.kind, reviewer_id: actor.id });
    }
    let reviewers = Some(reviewers).filter(|reviewers| *reviewers != settings.reviewers);
    if reviewers.is_some() || args.store_patches.is_some() {
        let changes = UpdateReviewSettings { reviewers, store_patches: args.store_patches };
        settings = session.client.update_review_settings(project, &changes).await?;
    }
    args.output.show(&settings, details(&settings, session)).await
}

async fn details(settings: &ReviewSettings, session: &Session<'_>) -> Result<()> {
    let actors = session.names(settings.reviewers.iter().map(|reviewer| reviewer.reviewer_id)).await?;
    let name = |reviewer: &Reviewer| actors.name(Some(reviewer.reviewer_type), Some(reviewer.reviewer_id));
    let names: Vec<_> = settings.reviewers.iter().map(name).collect();
    Details::default()
        .field("Reviewers", if names.is_empty() { "none".to_owned() } else { names.join(", ") })
        .field("Patches", if settings.store_patches { "stored on the server" } else { "relayed, not stored" })
        .print()
}
