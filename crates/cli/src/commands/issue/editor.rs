//! Rewriting a description in the person's own editor.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use muster_api::{Issue, UpdateIssue};

use super::Target;
use crate::error::Problem;
use crate::output;
use crate::session::Session;
use crate::text_flags::read_file;

pub async fn run(Target { key }: Target, session: &Session<'_>) -> Result<()> {
    let Issue { identifier, description, revision, .. } = session.client.issue(&key).await?;
    let before = description.unwrap_or_default();
    let mut draft = tempfile::Builder::new().prefix(&format!("{identifier}-")).suffix(".md").tempfile()?;
    std::fs::write(&draft, &before)?;
    draft.disable_cleanup(true);
    let save = async || {
        open(draft.path())?;
        let after = read_file(draft.path())?;
        if after.trim_end().lines().eq(before.trim_end().lines()) {
            return Ok("is unchanged");
        }
        let description = Some(Some(after));
        let changes = UpdateIssue { description, base_revision: Some(revision), ..UpdateIssue::default() };
        session.client.update_issue(&identifier, &changes).await?;
        anyhow::Ok("is saved")
    };
    let outcome = save()
        .await
        .inspect_err(|_| output::warn(format!("your text is kept in {}", draft.path().display())))?;
    draft.disable_cleanup(false);
    output::note(format!("{identifier} {outcome}."));
    Ok(())
}

fn open(file: &std::path::Path) -> Result<()> {
    let editor = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| shlex::split(&std::env::var(name).ok()?));
    let words = editor.into_iter().find(|words| !words.is_empty());
    let words =
        words.context(Problem::new("no editor is set").hint("Set VISUAL or EDITOR, such as EDITOR=nano."))?;
    let status = Command::new(&words[0]).args(&words[1..]).arg(file).status();
    let status = status.with_context(|| format!("cannot start {}", words[0]))?;
    ensure!(status.success(), "{} ended with {status}, so nothing is saved", words[0]);
    Ok(())
}
