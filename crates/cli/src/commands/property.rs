use anyhow::Result;
use clap::Subcommand;
use muster_api::{
    CreateProperty, Property, PropertyConfigInput, PropertyOptionInput, PropertyQuery, PropertyType,
    UpdateProperty,
};

use super::ensure_changes;
use crate::flags::one_of;
use crate::output::{IdStyle, JsonByDefault, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the properties
    List {
        /// List the archived ones too
        #[arg(long)]
        include_archived: bool,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a property
    Get {
        /// Its name or id
        property: String,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Add a property
    Create {
        /// Its name
        #[arg(long)]
        name: String,
        /// What it holds; this cannot be changed later
        #[arg(long = "type", value_name = "TYPE", value_parser = one_of::<PropertyType>(PropertyType::NAMES))]
        kind: PropertyType,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Change a property
    Update {
        #[command(flatten)]
        target: Target,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// Its place in the list, lowest first
        #[arg(long, allow_negative_numbers = true)]
        position: Option<i32>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Stop offering a property; issues keep their values
    Archive(Target),
    /// Offer an archived property again
    Unarchive(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its name or id
    property: String,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct Fields {
    /// What it is for
    #[arg(long)]
    description: Option<String>,
    /// An emoji
    #[arg(long)]
    icon: Option<String>,
    /// A choice of a select; repeat it for every one, in order
    #[arg(long = "option", value_name = "NAME[:#RRGGBB]")]
    options: Vec<String>,
}

impl Fields {
    fn changes(self) -> UpdateProperty {
        let option = |text: &String| {
            let (name, color) =
                text.rsplit_once(":#").map_or((&**text, None), |(name, color)| (name, Some(color)));
            PropertyOptionInput { id: None, name: name.to_owned(), color: color.map(str::to_owned) }
        };
        let options: Vec<_> = self.options.iter().map(option).collect();
        let config = (!options.is_empty()).then_some(PropertyConfigInput { options });
        UpdateProperty { description: self.description, icon: self.icon, config, ..UpdateProperty::default() }
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let archived = |archived| UpdateProperty { archived: Some(archived), ..UpdateProperty::default() };
    let (target, changes) = match command {
        Command::List { include_archived, output } => {
            let properties = session.client.properties(&PropertyQuery { include_archived }).await?;
            return output.show(&properties, table(&properties)).await;
        }
        Command::Get { property, output } => {
            let property = [session.property(&property).await?];
            return output.show(&property[0], table(&property)).await;
        }
        Command::Create { name, kind, fields, output } => {
            let UpdateProperty { description, icon, config, .. } = fields.changes();
            let new = CreateProperty { name, kind, description, icon, config };
            let property = [session.client.create_property(&new).await?];
            return output.show(&property[0], table(&property)).await;
        }
        Command::Update { target, name, position, fields } => {
            (target, UpdateProperty { name, position, ..fields.changes() })
        }
        Command::Archive(target) => (target, archived(true)),
        Command::Unarchive(target) => (target, archived(false)),
    };
    ensure_changes(&changes)?;
    let property =
        [session.client.update_property(session.property(&target.property).await?.id, &changes).await?];
    target.output.show(&property[0], table(&property)).await
}

async fn table(properties: &[Property]) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "TYPE", "ISSUES", "OPTIONS"]);
    for property in properties {
        let options: Vec<_> = property.config.options.iter().map(|option| option.name.as_str()).collect();
        table.row([
            IdStyle::default().of(property.id),
            format!("{}{}", property.name, if property.archived { " (archived)" } else { "" }),
            property.kind.to_string(),
            property.usage_count.to_string(),
            options.join(", "),
        ]);
    }
    table.print_or("No properties. Add one with `muster property create --name NAME --type TYPE`.")
}
