//! Typed fields that a workspace adds to its issues.

mod value;

use diesel::prelude::*;
use muster_api::{
    Action, CreateProperty, OptionId, Property, PropertyConfig, PropertyId, PropertyList, PropertyOption,
    PropertyOptionInput, PropertyQuery, PropertyType, SubjectType, Timestamp, UpdateProperty, WorkspaceId,
};

pub(crate) use self::value::{item, merged, still_offered};
use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::issues::filter::{Choice, Filter, Test};
use crate::issues::values::Field;
use crate::store::Json;
use crate::store::schema::properties;
use crate::{Actor, Db, Error, Result, Tx};

const IN_WORKSPACE: usize = 200;
const OPTIONS: usize = 100;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = properties, treat_none_as_default_value = false)]
struct PropertyRow {
    id: PropertyId,
    workspace_id: WorkspaceId,
    name: String,
    kind: PropertyType,
    description: String,
    icon: String,
    config: Json<PropertyConfig>,
    position: i32,
    archived: bool,
    usage_count: i64,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<PropertyRow> for Property {
    fn from(row: PropertyRow) -> Self {
        Self {
            id: row.id,
            workspace_id: row.workspace_id,
            name: row.name,
            kind: row.kind,
            description: row.description,
            icon: row.icon,
            config: row.config.into_inner(),
            position: row.position,
            archived: row.archived,
            usage_count: row.usage_count,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

pub fn list(db: &mut Db, actor: &Actor, query: &PropertyQuery) -> Result<PropertyList> {
    let mut properties = all(db, actor)?;
    properties.retain(|property| query.include_archived || !property.archived);
    Ok(PropertyList { total: properties.len() as i64, properties })
}

pub fn get(db: &mut Db, actor: &Actor, id: PropertyId) -> Result<Property> {
    load(db, actor, id).map(Property::from)
}

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateProperty) -> Result<Property> {
    actor.require_admin("add a property")?;
    let others = all(tx.db, actor)?;
    input::at_most("properties in a workspace", others.len() + 1, IN_WORKSPACE)?;
    let mut row = PropertyRow {
        id: PropertyId::random(),
        workspace_id: actor.workspace(),
        name: String::new(),
        kind: new.kind,
        description: String::new(),
        icon: String::new(),
        config: Json::new(PropertyConfig::default()),
        position: others.last().map_or(1, |last| last.position.saturating_add(1)),
        archived: false,
        usage_count: 0,
        created_at: tx.now,
        updated_at: tx.now,
    };
    let fields = UpdateProperty {
        name: Some(new.name),
        description: new.description,
        icon: new.icon,
        config: Some(new.config.unwrap_or_default()),
        ..UpdateProperty::default()
    };
    apply(tx.db, actor, &mut row, fields)?;
    diesel::insert_into(properties::table).values(&row).execute(tx.db)?;
    Change::new(SubjectType::Property, row.id, Action::Created).record(tx, actor)?;
    Ok(row.into())
}

pub fn update(tx: &mut Tx, actor: &Actor, id: PropertyId, changes: UpdateProperty) -> Result<Property> {
    actor.require_admin("change a property")?;
    let mut row = load(tx.db, actor, id)?;
    apply(tx.db, actor, &mut row, changes)?;
    row.updated_at = tx.now;
    diesel::update(properties::table.find(id)).set(&row).execute(tx.db)?;
    Change::new(SubjectType::Property, id, Action::Updated).record(tx, actor)?;
    Ok(row.into())
}

/// In order, with the archived ones.
pub(crate) fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Property>> {
    let rows: Vec<PropertyRow> = properties::table
        .filter(properties::workspace_id.eq(actor.workspace()))
        .order((properties::position, properties::created_at))
        .load(db)?;
    Ok(rows.into_iter().map(Property::from).collect())
}

/// The property whose id a request gives in `field`.
pub(crate) fn named_in(db: &mut Db, actor: &Actor, field: &str, id: &str) -> Result<Property> {
    let id = id.parse().map_err(|_| {
        Error::invalid(format_args!("{field}: {:?} is not a property's id", input::clip(id, 40)))
    })?;
    get(db, actor, id).map_err(|error| error.in_field(field))
}

fn apply(db: &mut Db, actor: &Actor, row: &mut PropertyRow, changes: UpdateProperty) -> Result<()> {
    set(&mut row.name, changes.name, |name| {
        let all = all(db, actor)?;
        let others = all.iter().filter(|other| other.id != row.id);
        input::unused_name("property", &name, others.map(|other| other.name.as_str()))
    })?;
    set(&mut row.description, changes.description, input::summary)?;
    set(&mut row.icon, changes.icon, |icon| {
        Ok(input::optional_line("icon", Some(icon), 40)?.unwrap_or_default())
    })?;
    set(&mut row.position, changes.position, Ok)?;
    set(&mut row.archived, changes.archived, Ok)?;
    if let Some(config) = changes.config {
        let options = options(row, config.options)?;
        for dropped in row.config.options.iter().filter(|old| options.iter().all(|kept| kept.id != old.id)) {
            refuse_if_held(db, actor, row.id, dropped)?;
        }
        row.config = Json::new(PropertyConfig { options });
    }
    Ok(())
}

fn options(row: &PropertyRow, wanted: Vec<PropertyOptionInput>) -> Result<Vec<PropertyOption>> {
    if row.kind.has_options() == wanted.is_empty() {
        let rule = if wanted.is_empty() { "needs at least one option" } else { "takes no options" };
        return Err(Error::invalid(format_args!("a property of type {} {rule}", row.kind)));
    }
    input::at_most("options in a property", wanted.len(), OPTIONS)?;
    let claimed: Vec<_> = wanted.iter().filter_map(|option| option.id).collect();
    let mut options = Vec::<PropertyOption>::new();
    for PropertyOptionInput { id, name, color } in wanted {
        let name = input::unused_name("option", &name, options.iter().map(|other| other.name.as_str()))?;
        let mut free = row.config.options.iter().filter(|old| options.iter().all(|kept| kept.id != old.id));
        let old = match id {
            Some(id) => Some(free.find(|old| old.id == id).ok_or_else(|| {
                Error::invalid(format_args!("option {id} is not this property's, or is given twice"))
            })?),
            None => {
                free.find(|old| !claimed.contains(&old.id) && old.name.to_lowercase() == name.to_lowercase())
            }
        };
        let color = match color.filter(|color| !color.is_empty()) {
            Some(color) => input::color(&color)?,
            None => old.map_or(input::GREY, |old| &old.color).to_owned(),
        };
        options.push(PropertyOption { id: old.map_or_else(OptionId::random, |old| old.id), name, color });
    }
    Ok(options)
}

fn refuse_if_held(db: &mut Db, actor: &Actor, property: PropertyId, option: &PropertyOption) -> Result<()> {
    let field = Field::Property(property);
    let held = Choice::of(field.key(&option.id.to_string().into()));
    match Filter::everything(actor).and(Test::Holds(field, held)).count(db)? {
        0 => Ok(()),
        issues => Err(Error::conflict(
            "option_in_use",
            format_args!(
                "the option {:?} cannot be removed while issues hold it ({issues} now)",
                option.name
            ),
        )
        .hint("Give those issues another value first, or keep the option.")),
    }
}

fn load(db: &mut Db, actor: &Actor, id: PropertyId) -> Result<PropertyRow> {
    let own = properties::table.find(id).filter(properties::workspace_id.eq(actor.workspace()));
    own.get_result(db).or_not_found("property")
}
