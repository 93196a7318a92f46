use anyhow::Result;
use clap::Subcommand;
use muster_api::{CreateToken, Token};

use crate::output::{self, Details, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::resolve::pick_exactly;
use crate::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List your tokens
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Make a token, which is shown this once
    Create {
        /// What it is for
        #[arg(long)]
        name: String,
        /// How long it works; 90 days if not given
        #[arg(long, value_name = "DAYS")]
        expires_in_days: Option<u32>,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Stop a token from working
    Revoke {
        /// Its id or whole name
        token: String,
    },
}

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    let client = settings.client()?;
    match command {
        Command::List { ids, output } => {
            let tokens = client.tokens().await?;
            output.show(&tokens, list(&tokens, ids)).await
        }
        Command::Create { name, expires_in_days, output } => {
            let issued = client.create_token(&CreateToken { name, expires_in_days }).await?;
            let details = Details::default()
                .field("Name", &issued.details.name)
                .field("Token", issued.token.expose())
                .field("Expires", expiry(&issued.details));
            output.show(&issued, async { details.print() }).await
        }
        Command::Revoke { token } => {
            let token = pick_exactly(&token, client.tokens().await?)?;
            client.revoke_token(token.id).await?;
            output::note(format!("Revoked {}.", token.name));
            Ok(())
        }
    }
}

async fn list(tokens: &[Token], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "CREATED", "EXPIRES"]);
    for token in tokens {
        table.row([ids.of(token.id), token.name.clone(), human::when(token.created_at), expiry(token)]);
    }
    table.print_or("You have no tokens.")
}

fn expiry(token: &Token) -> String {
    token.expires_at.map_or("never".to_owned(), human::when)
}
