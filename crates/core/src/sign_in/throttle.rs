//! Counts attempts in the database, so that a limit holds across replicas and restarts.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Binary};
use muster_api::{Secret, Timestamp, UserId};
use sha2::{Digest, Sha256};

use crate::store::schema::attempts;
use crate::{Error, Result, Tx};

const QUARTER_HOUR: Duration = Duration::from_secs(15 * 60);
const HOUR: Duration = Duration::from_secs(60 * 60);

/// So many attempts of one kind, from the first until `window` has passed.
#[derive(Clone)]
pub(crate) struct Bucket {
    key: Vec<u8>,
    most: i32,
    window: Duration,
}

impl Bucket {
    fn new(most: i32, window: Duration, name: impl std::fmt::Display) -> Self {
        Self { key: Sha256::digest(name.to_string()).to_vec(), most, window }
    }

    pub fn passwords_from(ip: IpAddr) -> Self {
        Self::new(100, QUARTER_HOUR, format_args!("passwords from {}", network(ip)))
    }

    /// One source runs out long before the address does, so it takes several to keep its owner waiting.
    pub fn passwords(address: &str, ip: IpAddr) -> Vec<Self> {
        vec![
            Self::passwords_from(ip),
            Self::new(10, QUARTER_HOUR, format_args!("passwords for {address} from {}", network(ip))),
            Self::new(100, HOUR, format_args!("passwords for {address}")),
        ]
    }

    /// What strangers cannot use up: it is for a browser that is, or has been, signed in as this person.
    pub fn own_passwords(user: UserId) -> Self {
        Self::new(10, QUARTER_HOUR, format_args!("own passwords of {user}"))
    }

    pub fn codes(address: &str, ip: IpAddr) -> [Self; 3] {
        [
            Self::new(50, QUARTER_HOUR, format_args!("codes from {}", network(ip))),
            Self::new(5, QUARTER_HOUR, format_args!("codes for {address} from {}", network(ip))),
            // No longer than a code lasts: whoever is refused has a working link in their mailbox.
            Self::new(10, QUARTER_HOUR, format_args!("codes for {address}")),
        ]
    }

    pub fn answers(challenge: &Secret) -> Self {
        Self::new(5, QUARTER_HOUR, format_args!("answers to {}", challenge.expose()))
    }

    pub fn provider_calls(ip: IpAddr) -> Self {
        Self::new(300, QUARTER_HOUR, format_args!("provider calls from {}", network(ip)))
    }

    pub fn invitations_by(user: UserId) -> Self {
        Self::new(100, HOUR, format_args!("invitations by {user}"))
    }

    /// Takes one, or says how long to wait. A refusal undoes its command, and so counts for nothing.
    pub fn charge(&self, tx: &mut Tx) -> Result<()> {
        let row = attempts::table.find(&self.key);
        diesel::delete(row.filter(attempts::expires_at.le(tx.now))).execute(tx.db)?;
        diesel::sql_query(
            "INSERT INTO attempts (bucket, taken, expires_at) VALUES ($1, 1, $2) \
             ON CONFLICT (bucket) DO UPDATE SET taken = attempts.taken + 1",
        )
        .bind::<Binary, _>(&self.key)
        .bind::<BigInt, _>(tx.now + self.window)
        .execute(tx.db)?;
        let (taken, expiry): (i32, Timestamp) =
            row.select((attempts::taken, attempts::expires_at)).get_result(tx.db)?;
        if taken > self.most {
            let minutes = expiry.since(tx.now).as_secs().div_ceil(60).max(1);
            return Err(Error::too_often(format_args!("too many attempts; try again in {minutes} min")));
        }
        Ok(())
    }

    /// Gives back one, never all: the others may have been someone else's guesses.
    pub fn refund(&self, tx: &mut Tx) -> Result<()> {
        let row = attempts::table.find(&self.key).filter(attempts::taken.gt(0));
        diesel::update(row).set(attempts::taken.eq(attempts::taken - 1)).execute(tx.db)?;
        Ok(())
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}
