use anyhow::Result;
use muster_api::{RefreshSkill, Reworded, SkillDiff, SkillDiffQuery};

use super::show;
use crate::output::{self, JsonByDefault, Table, TableByDefault, Text, human, style};
use crate::session::Session;

#[derive(clap::Args)]
pub struct RefreshArgs {
    /// Its name or id
    skill: String,
    /// Print what would change as a diff, and change nothing
    #[arg(long)]
    preview: bool,
    /// Refuse unless the change is still the one that a preview gave this digest
    #[arg(long, value_name = "DIGEST", conflicts_with = "preview")]
    expect: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// Its name or id
    skill: String,
    /// By default the version before --to
    #[arg(long, value_name = "VERSION")]
    from: Option<i32>,
    /// By default the current version
    #[arg(long, value_name = "VERSION")]
    to: Option<i32>,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct RollbackArgs {
    /// Its name or id
    skill: String,
    /// The number of the version to bring back
    #[arg(long, value_name = "VERSION")]
    to: i32,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn refresh(args: RefreshArgs, session: &Session<'_>) -> Result<()> {
    let (client, id) = (&session.client, session.skill_id(&args.skill).await?);
    if !args.preview {
        let refresh = RefreshSkill { expected_digest: args.expect };
        return show::one(&client.refresh_skill(id, &refresh).await?, args.output).await;
    }
    let preview = client.preview_skill_refresh(id).await?;
    print_diff(&preview.diff).await?;
    if preview.diff != SkillDiff::default() {
        output::hint(format!(
            "Apply exactly this with `muster skill refresh {id} --expect {}`.",
            preview.digest
        ));
    }
    Ok(())
}

pub async fn versions(skill: &str, output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let versions = session.client.skill_versions(session.skill_id(skill).await?).await?;
    let table = async {
        let actors = session.names(versions.items.iter().map(|version| version.created_by)).await?;
        let mut table = Table::new(["VERSION", "CHANGE", "BY", "WHEN"]);
        for version in &versions.items {
            let change = version
                .restored_from
                .map_or(version.cause.to_string(), |old| format!("rolled back to {old}"));
            let author = actors.name(None, Some(version.created_by.into()));
            table.row([version.number.to_string(), change, author, human::when(version.created_at)]);
        }
        table.print_or("")
    };
    output.show(&versions.items, table).await?;
    if versions.truncated {
        output::note(format!("These are the newest {}.", human::count(versions.items.len(), "version")));
    }
    Ok(())
}

pub async fn diff(args: DiffArgs, session: &Session<'_>) -> Result<()> {
    let query = SkillDiffQuery { from: args.from, to: args.to };
    let diff = session.client.skill_diff(session.skill_id(&args.skill).await?, &query).await?;
    args.output.show(&diff, print_diff(&diff)).await
}

pub async fn roll_back(args: RollbackArgs, session: &Session<'_>) -> Result<()> {
    let skill = session.client.roll_back_skill(session.skill_id(&args.skill).await?, args.to).await?;
    show::one(&skill, args.output).await
}

async fn print_diff(diff: &SkillDiff) -> Result<()> {
    if *diff == SkillDiff::default() {
        output::note("Nothing differs.");
    }
    for (field, change) in [("Name", &diff.name), ("Description", &diff.description)] {
        if let Some(Reworded { from, to }) = change {
            print_patch(field, &format!("-{}\n+{}", from.replace('\n', " "), to.replace('\n', " ")))?;
        }
    }
    for file in &diff.files {
        let mode =
            file.executable.map_or("", |now| if now { ", now executable" } else { ", no longer executable" });
        let patch = file.patch.as_deref().unwrap_or("It is binary, or too large to compare.");
        print_patch(&format!("{} ({}{mode})", file.path, file.change), patch)?;
    }
    Ok(())
}

fn print_patch(heading: &str, patch: &str) -> Result<()> {
    output::print(Text::styled(style::STRONG, heading))?;
    patch.lines().try_for_each(|line| {
        output::print(match line.chars().next() {
            Some('+') => Text::styled(style::GOOD, line),
            Some('-') => Text::styled(style::BAD, line),
            Some('@') => Text::styled(style::FAINT, line),
            _ => line.into(),
        })
    })
}
