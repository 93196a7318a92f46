use anyhow::Result;
use clap::Subcommand;
use muster_api::UpdateUser;

use crate::output::{Details, TableByDefault};
use crate::settings::Settings;
use crate::text_flags::{FileScope, text_flags};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Your name, email address and description
    #[command(subcommand)]
    Profile(ProfileCommand),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ProfileCommand {
    /// Show your profile
    Get(TableByDefault),
    /// Change your profile
    Update(UpdateArgs),
}

text_flags!(Description, "description", "Who you are, for your teammates");

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// Your name
    #[arg(long)]
    name: Option<String>,
    /// Your email address
    #[arg(long)]
    email: Option<String>,
    #[command(flatten)]
    description: Description,
    /// Remove the description
    #[arg(long, conflicts_with = "Description")]
    clear: bool,
    #[command(flatten)]
    files: FileScope,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(Command::Profile(command): Command, settings: &Settings) -> Result<()> {
    let client = settings.client()?;
    let (user, output) = match command {
        ProfileCommand::Get(output) => (client.me().await?, output),
        ProfileCommand::Update(args) => {
            let changes = UpdateUser {
                name: args.name,
                email: args.email,
                profile_description: args
                    .description
                    .source()
                    .prose(args.files)?
                    .or(args.clear.then(String::new)),
                ..UpdateUser::default()
            };
            super::ensure_changes(&changes)?;
            (client.update_me(&changes).await?, args.output)
        }
    };
    let details = Details::default()
        .field("Name", &user.name)
        .field("Email", &user.email)
        .field("ID", user.id)
        .field("Description", &user.profile_description);
    output.show(&user, async { details.print() }).await
}
