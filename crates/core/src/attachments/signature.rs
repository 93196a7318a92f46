//! Lets a browser fetch one file for a short while, as an `<img>` cannot send a token.

use hmac::{Hmac, KeyInit, Mac};
use muster_api::Timestamp;
use sha2::Sha256;

/// An address stays the same for this long, so that a browser can cache it, and works as long again.
const PERIOD_SECONDS: i64 = 15 * 60;

/// When the signature expires, in Unix seconds, and the signature.
pub(super) fn sign(key: &[u8], now: Timestamp) -> (i64, String) {
    let expires = (seconds(now) / PERIOD_SECONDS + 2) * PERIOD_SECONDS;
    (expires, hex::encode(mac(key, expires).finalize().into_bytes()))
}

pub(super) fn holds(key: &[u8], expires: i64, signature: &str, now: Timestamp) -> bool {
    seconds(now) < expires
        && hex::decode(signature).is_ok_and(|tag| mac(key, expires).verify_slice(&tag).is_ok())
}

fn mac(key: &[u8], expires: i64) -> Hmac<Sha256> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(expires.to_be_bytes())
}

fn seconds(time: Timestamp) -> i64 {
    jiff::Timestamp::from(time).as_second()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_signature_opens_one_file_for_15_to_30_minutes(second in 0..4_000_000_000_i64, key: [u8; 32]) {
            let now = Timestamp::from(jiff::Timestamp::from_second(second).unwrap());
            let (expires, signature) = sign(&key, now);
            let after = |minutes: u64| now + Duration::from_secs(minutes * 60);
            prop_assert!(holds(&key, expires, &signature, after(15)));
            prop_assert!(!holds(&key, expires, &signature, after(30)));
            prop_assert!(!holds(&key, expires + 1, &signature, now));
            prop_assert!(!holds(b"another file", expires, &signature, now));
        }
    }
}
