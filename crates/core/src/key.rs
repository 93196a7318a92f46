use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use diesel::prelude::*;
use diesel::sql_types::Binary;
use muster_api::{Action, Secret, SubjectType, WorkspaceId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::events::Change;
use crate::store::schema::workspaces;
use crate::{Actor, Db, Error, Result, Tx, installation};

const NONCE_BYTES: usize = 24;

/// Each sealed column: its table, its name, and the primary key that its values are tied to.
const SEALED: &[(&str, &str, &str)] = &[
    ("agents", "sealed_env", "id"),
    ("agents", "sealed_mcp", "id"),
    ("autopilot_triggers", "sealed_secret", "id"),
    ("autopilot_triggers", "sealed_token", "id"),
    ("installation", "sealed_proof", "id"),
    ("bots", "sealed_credentials", "id"),
    ("bot_threads", "sealed_place", "id"),
    ("webhooks", "sealed_url", "id"),
    ("webhooks", "sealed_secret", "id"),
    ("webhooks", "sealed_former_secret", "id"),
    ("mcp_servers", "sealed_config", "id"),
    ("replies", "sealed_reply", "hash"),
    ("git_hosts", "sealed_credentials", "id"),
    ("git_hosts", "sealed_webhook_secret", "id"),
    ("mail", "sealed_text", "id"),
];

/// Encrypts the secrets that the server must be able to read back.
pub struct Key {
    current: XChaCha20Poly1305,
    /// Those that a rotation is replacing. They still open what they sealed.
    former: Vec<XChaCha20Poly1305>,
}

impl Key {
    /// The text of a new key, to keep in a file.
    pub fn generate() -> Secret {
        hex::encode(rand::random::<[u8; 32]>()).into()
    }

    /// A key to a line, the current one first.
    pub fn parse(text: &Secret) -> Result<Self> {
        let cipher = |line| XChaCha20Poly1305::new_from_slice(&hex::decode(line).ok()?).ok();
        let mut lines = text.expose().trim_start_matches('\u{feff}').split_whitespace();
        match (lines.next().and_then(cipher), lines.map(cipher).collect()) {
            (Some(current), Some(former)) => Ok(Self { current, former }),
            _ => Err(Error::invalid("an encryption key is 64 hexadecimal digits")),
        }
    }

    /// Seals every stored secret with the current key, and returns how many there are.
    pub fn reseal_all(tx: &mut Tx) -> Result<usize> {
        installation::verify(tx.db, tx.key)?;
        let count = tx.key.reseal(tx.db)?;
        for id in workspaces::table.select(workspaces::id).load::<WorkspaceId>(tx.db)? {
            let system = Actor::system(tx.db, id)?;
            Change::new(SubjectType::Workspace, id, Action::KeyRotated).for_admins().record(tx, &system)?;
        }
        Ok(count)
    }

    /// What a lost key has sealed stays as it is.
    pub(crate) fn reseal(&self, db: &mut Db) -> Result<usize> {
        #[derive(QueryableByName)]
        struct Stored {
            #[diesel(sql_type = Binary)]
            owner: Vec<u8>,
            #[diesel(sql_type = Binary)]
            sealed: Vec<u8>,
        }
        let mut count = 0;
        for (table, column, id) in SEALED {
            let select =
                format!("SELECT {id} AS owner, {column} AS sealed FROM {table} WHERE {column} IS NOT NULL");
            for Stored { owner, sealed } in diesel::sql_query(select).load(db)? {
                let Ok(secret) = self.open(&sealed, &owner) else { continue };
                count += diesel::sql_query(format!("UPDATE {table} SET {column} = $1 WHERE {id} = $2"))
                    .bind::<Binary, _>(self.seal(&secret, &owner)?)
                    .bind::<Binary, _>(owner)
                    .execute(db)?;
            }
        }
        Ok(count)
    }

    /// `owner` ties the result to its row, so that it cannot be opened from another.
    pub(crate) fn seal(&self, secret: &Secret, owner: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: secret.expose().as_bytes(), aad: owner };
        let sealed = self.current.encrypt(&XNonce::from(nonce), payload).map_err(Error::internal)?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub(crate) fn open(&self, sealed: &[u8], owner: &[u8]) -> Result<Secret> {
        let opened = sealed.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, msg)| {
            let mut keys = std::iter::once(&self.current).chain(&self.former);
            let plain =
                keys.find_map(|key| key.decrypt(&XNonce::from(*nonce), Payload { msg, aad: owner }).ok());
            String::from_utf8(plain?).ok()
        });
        opened.map(Secret::from).ok_or_else(|| {
            Error::conflict("wrong_key", "the server's encryption key is not the one that stored this secret")
                .hint("Restore the server's secret.key, or set the secret again.")
        })
    }

    pub(crate) fn seal_json(&self, value: &impl Serialize, owner: &[u8]) -> Result<Vec<u8>> {
        self.seal(&serde_json::to_string(value).map_err(Error::internal)?.into(), owner)
    }

    pub(crate) fn open_json<T: DeserializeOwned>(&self, sealed: &[u8], owner: &[u8]) -> Result<T> {
        serde_json::from_str(self.open(sealed, owner)?.expose()).map_err(Error::internal)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_rotation_misses_no_sealed_column() {
        let (mut table, mut found) = ("", BTreeSet::new());
        for line in include_str!("store/schema.rs").lines().map(str::trim) {
            let word = line.split(' ').next().unwrap_or_default();
            if line.ends_with(") {") {
                table = word;
            } else if word.starts_with("sealed_") {
                found.insert((table, word));
            }
        }
        assert_eq!(found, SEALED.iter().map(|&(table, column, _)| (table, column)).collect());
    }
}
