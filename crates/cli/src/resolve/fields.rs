//! Labels and properties, and the values that people type for them.

use anyhow::{Context, Result};
use muster_api::{JsonObject, LabelId, Property, PropertyQuery, PropertyType};
use serde_json::Value;

use super::{Among, pick};
use crate::session::Session;

/// A `NAME=VALUE` flag.
pub type Pair = (String, String);

pub fn pair(text: &str) -> Result<Pair> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Text is a number or a boolean only if it reads back the same, so `007` and `1.10` stay text.
pub fn infer(text: &str) -> Value {
    let is_exact = |value: &Value| (value.is_number() || value.is_boolean()) && format!("{value}") == text;
    serde_json::from_str(text).ok().filter(is_exact).unwrap_or_else(|| text.into())
}

impl Session<'_> {
    /// `None` if there are no references.
    pub async fn label_ids(&self, references: &[String]) -> Result<Option<Vec<LabelId>>> {
        if references.is_empty() {
            return Ok(None);
        }
        let labels = self.client.labels().await?;
        references.iter().map(|reference| Ok(Some(pick(reference, labels.clone())?.id))).collect()
    }

    /// Archived ones included.
    pub async fn properties(&self) -> Result<Vec<Property>> {
        Ok(self.client.properties(&PropertyQuery { include_archived: true }).await?)
    }

    pub async fn property(&self, reference: &str) -> Result<Property> {
        pick(reference, self.properties().await?)
    }

    /// An empty value removes the property's.
    pub async fn property_values(&self, pairs: &[Pair]) -> Result<Option<JsonObject>> {
        let mut values = JsonObject::new();
        for (name, text) in pairs {
            let property = self.property(name).await?;
            values
                .insert(property.id.to_string(), self.property_value(&property, text, Among::Present).await?);
        }
        Ok(Some(values).filter(|values| !values.is_empty()))
    }

    /// Commas separate the items of a property that holds many, unless the text is one option's name.
    pub async fn property_value(&self, property: &Property, text: &str, among: Among) -> Result<Value> {
        if text.is_empty() {
            return Ok(Value::Null);
        }
        let is_option = property.config.options.iter().any(|option| option.name == text);
        if !property.kind.holds_many() || is_option {
            return self.property_item(property, text, among).await;
        }
        let mut items = Vec::new();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            items.push(self.property_item(property, item, among).await?);
        }
        Ok(items.into())
    }

    /// What does not fit the type goes as text, for the server to refuse in its own words.
    pub async fn property_item(&self, property: &Property, text: &str, among: Among) -> Result<Value> {
        Ok(match property.kind {
            PropertyType::Number | PropertyType::Checkbox => {
                serde_json::from_str(&text.to_lowercase()).unwrap_or_else(|_| text.into())
            }
            PropertyType::Actor | PropertyType::MultiActor => {
                let id = text.strip_prefix("member:").or(text.strip_prefix("agent:"));
                let actor = self.actor_among(among, id.unwrap_or(text)).await?;
                format!("{}:{}", actor.kind, actor.id).into()
            }
            _ => text.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn inference_never_changes_what_was_typed() {
        assert_eq!(["7", "-1.5", "true"].map(infer), [json!(7), json!(-1.5), json!(true)]);
        for text in ["007", "1.10", "1e5", "null", "[1]", " 7", "123456789012345678901234567890"] {
            assert_eq!(infer(text), text);
        }
    }
}
