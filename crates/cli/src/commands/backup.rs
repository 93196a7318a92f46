use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use muster_server::Manifest;

use crate::error::Problem;
use crate::host::ServerFlags;
use crate::output::{self, Draft, human};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it; - for stdout
    file: PathBuf,
    /// Put the encryption key in the file, which then opens every stored secret, and not in FILE.key
    #[arg(long)]
    with_key: bool,
    /// Write the encryption key nowhere, as you keep a copy of it
    #[arg(long, conflicts_with = "with_key")]
    without_key: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, settings: &Settings) -> Result<()> {
    let config = ServerFlags::default().or_environment()?.config(&settings.home);
    let source = config.sqlite_file().map_or("PostgreSQL".to_owned(), |file| file.display().to_string());
    // A key that is given as a setting is kept elsewhere already.
    let key_file = config.key_file().filter(|_| !args.with_key && !args.without_key);
    ensure!(
        key_file.is_none() || args.file != Path::new("-"),
        Problem::new("a backup to stdout has no place beside it for the encryption key").hint(
            "Pass --without-key if you keep a copy of secret.key, or --with-key and encrypt the backup."
        )
    );
    let key_copy =
        key_file.as_ref().map(|_| Draft::begin(&key_beside(&args.file), args.force)).transpose()?;
    let write = async |to| {
        let manifest = muster_server::back_up(config, args.with_key, to).await?;
        if let Some((key_file, copy)) = key_file.as_ref().zip(key_copy.as_ref()) {
            copy.file()?.write_all(&std::fs::read(key_file)?)?;
        }
        Ok(manifest)
    };
    let manifest = output::save_archive(&args.file, args.force, write).await?;
    key_copy.map(Draft::finish).transpose()?;
    output::note(format!("Backed up {} from {source}.", contents(&manifest)));
    output::note(match key_file {
        Some(_) => format!("Its secrets open with {}. Keep the two apart.", key_beside(&args.file).display()),
        None if manifest.has_key => {
            "It holds the encryption key, so whoever reads it has every secret.".into()
        }
        None => "Its secrets open only with the server's encryption key.".into(),
    });
    warn_of_missing(&manifest);
    Ok(())
}

pub fn key_beside(backup: &Path) -> PathBuf {
    backup.with_added_extension("key")
}

pub fn contents(manifest: &Manifest) -> String {
    let attachments = human::count(manifest.attachments.len(), "attachment");
    format!("{} and {attachments}", human::count(manifest.rows(), "row"))
}

pub fn warn_of_missing(manifest: &Manifest) {
    for id in &manifest.missing_attachments {
        output::warn(format!("the backup lacks attachment {id}, whose file the server did not have"));
    }
}
