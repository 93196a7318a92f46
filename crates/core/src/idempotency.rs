//! A creating call that is sent again gets its first reply, and creates nothing more.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{Secret, Timestamp};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::access::Account;
use crate::store::schema::replies;
use crate::{Actor, Error, Lock, Result, Tx};

const KEPT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_KEY_BYTES: usize = 255;

/// Someone whose keys are apart from everyone else's.
pub trait Caller {
    fn lock(&self) -> Lock;
    fn scope(&self) -> String;
}

impl Caller for Actor {
    fn lock(&self) -> Lock {
        self.lock()
    }

    fn scope(&self) -> String {
        format!("{} {} {:?}", self.workspace(), self.signature().1, self.person())
    }
}

impl Caller for Account {
    fn lock(&self) -> Lock {
        Lock::Accounts
    }

    fn scope(&self) -> String {
        self.user().to_string()
    }
}

/// A request that carries a key.
pub struct Keyed {
    key: Vec<u8>,
    request_hash: Vec<u8>,
}

impl Keyed {
    pub fn new(key: &[u8], path: &str, body: &[u8]) -> Result<Self> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            return Err(Error::invalid(format_args!("Idempotency-Key must have 1 to {MAX_KEY_BYTES} bytes")));
        }
        Ok(Self { key: key.to_vec(), request_hash: hash(path, body) })
    }

    /// The JSON of what `create` made, now or when this key first came. It is stored in the same
    /// transaction, and sealed, since a reply can hold a new token.
    pub fn once<T: Serialize>(
        &self,
        tx: &mut Tx,
        caller: &impl Caller,
        create: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<Secret> {
        let hash = hash(&caller.scope(), &self.key);
        let first: Option<(Vec<u8>, Vec<u8>)> = replies::table
            .find(&hash)
            .select((replies::request_hash, replies::sealed_reply))
            .get_result(tx.db)
            .optional()?;
        if let Some((request_hash, sealed)) = first {
            if request_hash != self.request_hash {
                let sentence = "this Idempotency-Key was already used for a different request";
                return Err(Error::conflict("idempotency_key_reused", sentence));
            }
            return tx.key.open(&sealed, &hash);
        }
        let reply = Secret::from(serde_json::to_string(&create(tx)?).map_err(Error::internal)?);
        diesel::insert_into(replies::table)
            .values((
                replies::hash.eq(&hash),
                replies::request_hash.eq(&self.request_hash),
                replies::created_at.eq(tx.now),
                replies::sealed_reply.eq(tx.key.seal(&reply, &hash)?),
            ))
            .execute(tx.db)?;
        Ok(reply)
    }
}

pub fn forget_expired(tx: &mut Tx) -> Result<()> {
    let oldest: Timestamp = tx.now - KEPT;
    diesel::delete(replies::table.filter(replies::created_at.lt(oldest))).execute(tx.db)?;
    Ok(())
}

fn hash(scope: &str, content: &[u8]) -> Vec<u8> {
    Sha256::new().chain_update(scope).chain_update([0]).chain_update(content).finalize().to_vec()
}
