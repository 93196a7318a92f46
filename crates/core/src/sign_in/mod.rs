//! The ways into an account. Every command here takes [`crate::Lock::Accounts`].

pub mod passwords;
pub mod proofs;
pub mod sessions;
pub(crate) mod throttle;

use std::net::IpAddr;

use diesel::prelude::*;
use muster_api::Secret;
use url::Url;

use crate::store::schema;
use crate::{Result, Tx};

/// A refusal inside a command's success, so that the record of the attempt is committed.
pub type Verdict<T> = Result<T>;

/// What the operator has set up.
#[derive(Debug, Clone)]
pub struct Site {
    pub url: Url,
    pub sends_mail: bool,
    /// Whoever proves an address in one of these needs no invitation.
    pub open_domains: Vec<String>,
}

impl Site {
    /// The code is in the fragment, so that it reaches no proxy's log.
    pub(crate) fn link(&self, page: &str, code: &Secret) -> Secret {
        format!("{}{page}#{}", self.url, code.expose()).into()
    }
}

/// Whoever is trying to sign in.
#[derive(Debug, Clone)]
pub struct Visitor {
    pub ip: IpAddr,
    pub user_agent: String,
    /// A random value that a browser keeps, by which it is known again.
    pub device: Option<Secret>,
}

pub(crate) fn forget_expired(tx: &mut Tx) -> Result<()> {
    use schema::{attempts, devices, proofs};
    diesel::delete(attempts::table.filter(attempts::expires_at.lt(tx.now))).execute(tx.db)?;
    diesel::delete(devices::table.filter(devices::expires_at.lt(tx.now))).execute(tx.db)?;
    diesel::delete(proofs::table.filter(proofs::expires_at.lt(tx.now))).execute(tx.db)?;
    Ok(())
}
