//! Values that a workspace adds to its issues: typed properties for people, metadata for programs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::{JsonObject, OptionId, PropertyId, Timestamp, WorkspaceId};

keyword! {
    /// A `select` holds an option's id, an `actor` holds `member:<user id>` or `agent:<id>`, and the
    /// `multi_` types hold arrays of those.
    pub enum PropertyType { Text, Number, Select, MultiSelect, Date, Checkbox, Url, Actor, MultiActor }
}

impl PropertyType {
    pub fn has_options(self) -> bool {
        matches!(self, Self::Select | Self::MultiSelect)
    }

    pub fn names_actors(self) -> bool {
        matches!(self, Self::Actor | Self::MultiActor)
    }

    pub fn holds_many(self) -> bool {
        matches!(self, Self::MultiSelect | Self::MultiActor)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Property {
    pub id: PropertyId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: PropertyType,
    pub description: String,
    pub icon: String,
    pub config: PropertyConfig,
    pub position: i32,
    /// Issues keep their values, but take no new ones.
    pub archived: bool,
    /// How many issues have a value.
    pub usage_count: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct PropertyConfig {
    pub options: Vec<PropertyOption>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PropertyOption {
    pub id: OptionId,
    pub name: String,
    pub color: String,
}

/// Every option, in order. One that issues hold cannot be left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PropertyConfigInput {
    #[serde(default)]
    pub options: Vec<PropertyOptionInput>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PropertyOptionInput {
    /// The option to keep. If absent, it is the one that has this name, or else a new one.
    pub id: Option<OptionId>,
    pub name: String,
    pub color: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateProperty {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: PropertyType,
    pub description: Option<String>,
    pub icon: Option<String>,
    pub config: Option<PropertyConfigInput>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateProperty {
    pub name: Option<String>,
    pub description: Option<String>,
    pub icon: Option<String>,
    pub config: Option<PropertyConfigInput>,
    pub position: Option<i32>,
    pub archived: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PropertyQuery {
    #[serde(default)]
    pub include_archived: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PropertyList {
    pub properties: Vec<Property>,
    pub total: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetValue {
    pub value: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueProperties {
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub properties: JsonObject,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueMetadata {
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub metadata: JsonObject,
}

/// The items of a `multi_` value, or else the value itself.
pub fn value_items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

impl Property {
    /// A value as people read it. `name_of` is given the id of a member or an agent.
    pub fn display(&self, value: &Value, name_of: impl Fn(crate::AnyId) -> Option<String>) -> String {
        let item = |item: &Value| {
            let Some(text) = item.as_str() else { return item.to_string() };
            let name = if self.kind.names_actors() {
                text.split_once(':').and_then(|(_, id)| name_of(crate::AnyId(id.parse().ok()?)))
            } else {
                let mut options = self.config.options.iter();
                options.find(|option| text.parse() == Ok(option.id)).map(|option| option.name.clone())
            };
            name.unwrap_or_else(|| text.to_owned())
        };
        value_items(value).iter().map(item).collect::<Vec<_>>().join(", ")
    }
}
