use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

/// Text that must not leak. It prints as `[REDACTED]` and is not `Serialize`: a field that has to
/// travel says so with `#[serde(serialize_with = "Secret::reveal")]`.
#[derive(Debug, Clone, ToSchema)]
#[schema(value_type = String, format = Password)]
pub struct Secret(SecretString);

impl Secret {
    /// Stands for a stored value in a reply, and keeps that value when it is sent back.
    pub const KEPT: &str = "****";
    /// Begins `${machine:NAME}`, for which a daemon puts in a secret of its machine.
    pub const REFERENCE: &str = "${machine:";

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    pub fn reveal<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }

    pub fn reveal_option<S: Serializer>(secret: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        secret.as_ref().map(Self::expose).serialize(serializer)
    }

    pub fn reveal_map<S: Serializer>(map: &BTreeMap<String, Self>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(map.iter().map(|(name, value)| (name, value.expose())))
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into().into())
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}
