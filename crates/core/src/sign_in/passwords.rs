//! A password is tried in three steps, so that no database thread waits for a hash: a command counts
//! the [`Attempt`], any other thread makes it a [`Guess`], and a command looks that up.

use std::time::Duration;

use argon2::{Argon2, Params, PasswordHash, PasswordHasher};
use diesel::prelude::*;
use muster_api::{Action, Secret, Session, SignInMethod, SignUp, UserId};

use super::throttle::Bucket;
use super::{Verdict, Visitor, sessions};
use crate::access::Account;
use crate::accounts::UserRow;
use crate::audit::Note;
use crate::members::invitations::{self, Claim};
use crate::store::schema::users;
use crate::{Error, Result, Tx, accounts};

const MIN_CHARS: usize = 10;
const MAX_CHARS: usize = 256;
/// OWASP's setting for one pass. A block this large also goes straight back to the system when freed.
const MEMORY_KIB: u32 = 46 * 1024;
const FRESH_SIGN_IN: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
pub struct Attempt {
    address: String,
    /// Accounts with one address share a salt, and an unknown address gets a made-up one, so the time
    /// that an attempt takes does not show who has an account.
    salts: Vec<Vec<u8>>,
    /// Set when the attempt was counted against one person's own allowance.
    only: Option<UserId>,
    charged: Vec<Bucket>,
}

pub struct Guess {
    attempt: Attempt,
    hashes: Vec<String>,
    chars: usize,
}

impl Attempt {
    pub fn at_address(tx: &mut Tx, address: &str, visitor: &Visitor) -> Result<Self> {
        let address = accounts::email(address)?;
        let buckets = Bucket::passwords(&address, visitor.ip);
        tx.savepoint(|tx| Self::new(tx, &address, None, buckets)).or_else(|refusal| {
            let user = sessions::known_on_device(tx.db, &address, visitor)?.ok_or(refusal)?;
            Self::new(tx, &address, Some(user), vec![Bucket::own_passwords(user)])
        })
    }

    pub fn at_own_account(tx: &mut Tx, account: &Account) -> Result<Self> {
        let user = accounts::load(tx.db, account.user())?;
        Self::new(tx, &user.email, Some(user.id), vec![Bucket::own_passwords(user.id)])
    }

    pub fn at_invitation(tx: &mut Tx, code: &Secret, visitor: &Visitor) -> Result<Self> {
        let address = invitations::find(tx.db, code)?.email;
        if accounts::with_address(tx.db, &address)?.is_empty() {
            return Self::new(tx, &address, None, vec![Bucket::passwords_from(visitor.ip)]);
        }
        Self::at_address(tx, &address, visitor)
    }

    fn new(tx: &mut Tx, address: &str, only: Option<UserId>, charged: Vec<Bucket>) -> Result<Self> {
        charged.iter().try_for_each(|bucket| bucket.charge(tx))?;
        let salt =
            |user: &UserRow| Some(PasswordHash::new(user.password_hash.as_ref()?).ok()?.salt?.to_vec());
        let mut salts: Vec<_> = accounts::with_address(tx.db, address)?.iter().filter_map(salt).collect();
        salts.sort();
        salts.dedup();
        if salts.is_empty() {
            salts.push(rand::random::<[u8; 16]>().to_vec());
        }
        Ok(Self { address: address.to_owned(), salts, only, charged })
    }

    /// Slow, and large in memory, on purpose.
    pub fn guess(self, password: &Secret) -> Result<Guess> {
        let chars = password.expose().chars().count();
        if chars > MAX_CHARS {
            return Err(Error::invalid(format_args!(
                "password is longer than the limit of {MAX_CHARS} characters"
            )));
        }
        let argon2 = Argon2::from(Params::new(MEMORY_KIB, 1, 1, None).map_err(Error::internal)?);
        let hash = |salt: &Vec<u8>| {
            let hash = argon2.hash_password_with_salt(password.expose().as_bytes(), salt);
            hash.map(|hash| hash.to_string()).map_err(Error::internal)
        };
        let hashes = self.salts.iter().map(hash).collect::<Result<_>>()?;
        Ok(Guess { attempt: self, hashes, chars })
    }

    fn refund(&self, tx: &mut Tx) -> Result<()> {
        self.charged.iter().try_for_each(|bucket| bucket.refund(tx))
    }
}

impl Guess {
    /// The account whose password this is. A right guess is not counted.
    pub(super) fn owner(&self, tx: &mut Tx) -> Result<Option<UserRow>> {
        let owner = accounts::with_address(tx.db, &self.attempt.address)?.into_iter().find(|user| {
            self.attempt.only.is_none_or(|only| only == user.id)
                && user.password_hash.as_ref().is_some_and(|hash| self.hashes.contains(hash))
        });
        if owner.is_some() {
            self.attempt.refund(tx)?;
        }
        Ok(owner)
    }

    fn store(&self, tx: &mut Tx, user: UserId) -> Result<()> {
        if self.chars < MIN_CHARS {
            return Err(Error::invalid(format_args!("password must have at least {MIN_CHARS} characters")));
        }
        diesel::update(users::table.find(user))
            .set(users::password_hash.eq(&self.hashes[0]))
            .execute(tx.db)?;
        Ok(())
    }
}

pub fn sign_in(tx: &mut Tx, guess: &Guess, visitor: &Visitor) -> Result<Verdict<Session>> {
    if let Some(user) = guess.owner(tx)? {
        return sessions::start(tx, user.id, SignInMethod::Password, visitor).map(Ok);
    }
    for user in accounts::with_address(tx.db, &guess.attempt.address)? {
        Note::new(user.id, Action::SignInFailed).by_someone_else().with("ip", visitor.ip).record(tx)?;
    }
    Ok(Err(Error::unauthenticated("the email address or the password is wrong")))
}

/// Makes the invitee's account, unless the password shows that they have one. The link never opens
/// or changes an account by itself, as its maker has it too.
pub fn sign_up(tx: &mut Tx, form: &SignUp, guess: &Guess, visitor: &Visitor) -> Result<(Session, Claim)> {
    let invitation = invitations::find(tx.db, &form.code)?;
    let user = match guess.owner(tx)? {
        Some(user) => user.id,
        None => {
            let namesakes = accounts::with_address(tx.db, &invitation.email)?;
            if namesakes.iter().any(|user| user.email_verified) {
                return Err(accounts::in_use(&invitation.email).hint("Sign in to accept the invitation."));
            }
            if namesakes.is_empty() {
                guess.attempt.refund(tx)?;
            }
            let user = accounts::create(tx, &form.name, &invitation.email)?;
            guess.store(tx, user)?;
            user
        }
    };
    if invitation.was_mailed_as(&form.code) {
        accounts::confirm(tx, user, &invitation.email)?;
    }
    let claim = invitation.claim_for(tx, user)?;
    Ok((sessions::start(tx, user, SignInMethod::Invitation, visitor)?, claim))
}

/// Every other browser is signed out.
pub fn change(tx: &mut Tx, account: &Account, current: Option<&Guess>, new: &Guess) -> Result<()> {
    let token = account.token();
    let just_proven = matches!(token.method, Some(SignInMethod::Email | SignInMethod::Oidc))
        && tx.now.since(token.created_at) < FRESH_SIGN_IN;
    match current {
        Some(current) if current.owner(tx)?.is_none() => {
            return Err(Error::invalid("current_password is wrong"));
        }
        Some(_) => {}
        None if just_proven || accounts::load(tx.db, account.user())?.password_hash.is_none() => {
            new.attempt.refund(tx)?;
        }
        None => return Err(Error::invalid("current_password is needed")),
    }
    new.store(tx, account.user())?;
    sessions::end_others(tx, account)?;
    Note::new(account.user(), Action::PasswordChanged).record(tx)
}
