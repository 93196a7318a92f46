use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use muster_api::{AnyId, Profile, ProfileSettings};

use crate::commands::agent::json_flag;
use crate::commands::ensure_changes;
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{Named, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// List the profiles
    List(TableByDefault),
    /// Define a runtime; a machine offers it once its owner runs `muster daemon accept`
    #[command(mut_arg("display_name", |name| name.required(true)))]
    #[command(mut_arg("command_name", |command| command.required(true)))]
    Create {
        /// What the command speaks: acp, script, or a CLI's protocol such as claude or codex
        #[arg(long, value_name = "FAMILY")]
        protocol_family: String,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a profile; a new command or new arguments must be accepted again
    Update {
        /// Its name or id
        #[arg(value_name = "PROFILE")]
        target: String,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Delete a profile that no agent uses
    Delete {
        /// Its name or id
        #[arg(value_name = "PROFILE")]
        target: String,
    },
    /// Say where this computer has the profile's command, if not on PATH
    SetPath {
        /// Its name or id
        #[arg(value_name = "PROFILE")]
        target: String,
        /// The program
        #[arg(long)]
        path: PathBuf,
    },
    /// Look for the profile's command on PATH again
    UnsetPath {
        /// Its name or id
        #[arg(value_name = "PROFILE")]
        target: String,
    },
}

#[derive(clap::Args)]
pub struct Fields {
    /// What people see
    #[arg(long, value_name = "NAME")]
    display_name: Option<String>,
    /// The program, which each machine looks for on its PATH
    #[arg(long, value_name = "PROGRAM")]
    command_name: Option<String>,
    /// Its first arguments, as a JSON array
    #[arg(long, value_name = "JSON")]
    fixed_args: Option<String>,
    /// What it is for, in a line
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Whether machines offer it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    enabled: Option<bool>,
}

impl Fields {
    fn settings(self, protocol_family: Option<String>) -> Result<ProfileSettings> {
        let Self { display_name, command_name, fixed_args, description, enabled } = self;
        let fixed_args = json_flag::parse("fixed-args", fixed_args, r#"["acp", "--quiet"]"#)?;
        Ok(ProfileSettings { display_name, protocol_family, command_name, description, fixed_args, enabled })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let (client, workspace) = (&session.client, session.workspace_id);
    let all = async || anyhow::Ok(client.profiles(workspace).await?.runtime_profiles);
    let find = async |target: &str| pick_exactly(target, all().await?);
    let (profile, output) = match command {
        Command::List(output) => {
            let profiles = all().await?;
            return output.show(&profiles, table(&profiles)).await;
        }
        Command::Create { protocol_family, fields, output } => {
            let profile = client.create_profile(workspace, &fields.settings(Some(protocol_family))?).await?;
            output::note(format!(
                "A machine offers it once its owner runs `muster daemon accept {}`.",
                profile.id.short()
            ));
            (profile, output)
        }
        Command::Update { target, fields, output } => {
            let settings = fields.settings(None)?;
            ensure_changes(&settings)?;
            (client.update_profile(workspace, find(&target).await?.id, &settings).await?, output)
        }
        Command::Delete { target } => {
            let profile = find(&target).await?;
            client.delete_profile(workspace, profile.id).await?;
            return output::print(format!("Deleted {}.", profile.display_name));
        }
        Command::SetPath { target, path } => return set_path(&find(&target).await?, Some(&path), session),
        Command::UnsetPath { target } => return set_path(&find(&target).await?, None, session),
    };
    output.show(&profile, table(std::slice::from_ref(&profile))).await
}

fn set_path(profile: &Profile, path: Option<&Path>, session: &Session<'_>) -> Result<()> {
    let path = path.map(std::path::absolute).transpose()?;
    muster_daemon::profiles::set_path(&session.settings.home, profile.id, path.as_deref())?;
    let program =
        path.map_or_else(|| format!("{} on PATH", profile.command_name), |path| path.display().to_string());
    output::print(format!("On this computer, {} is {program}.", profile.display_name))
}

async fn table(profiles: &[Profile]) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "FAMILY", "COMMAND", "ENABLED"]);
    for profile in profiles {
        let words = std::iter::once(&profile.command_name).chain(&profile.fixed_args);
        table.row([
            IdStyle::default().of(profile.id),
            profile.display_name.clone(),
            profile.protocol_family.clone(),
            shlex::try_join(words.map(String::as_str))?,
            if profile.enabled { "yes" } else { "no" }.to_owned(),
        ]);
    }
    table.print_or("No profiles. Define one with `muster runtime profile create`.")
}

impl Named for Profile {
    const KIND: &str = "profile";
    const LIST: &str = "`muster runtime profile list`";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.display_name
    }
}
