//! An emailed code, an emailed link and a provider's word all end in the same thing: a proof that
//! someone has an address. A proof signs them in, or confirms the address of their account.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{
    AddressProof, AnswerChallenge, Challenge, ProofSignIn, Secret, Session, SignInMethod, Timestamp, User,
    UserId,
};

use super::passwords::{Attempt, Guess};
use super::throttle::Bucket;
use super::{Site, Verdict, Visitor, sessions};
use crate::access::Account;
use crate::members::invitations;
use crate::store::schema::proofs;
use crate::{Db, Error, Result, Tx, accounts, input, mail, tokens};

const LIFE: Duration = Duration::from_secs(15 * 60);

#[derive(Queryable, Insertable)]
#[diesel(table_name = proofs, treat_none_as_default_value = false)]
struct ProofRow {
    hash: Vec<u8>,
    answer_hash: Option<Vec<u8>>,
    email: String,
    name: String,
    method: SignInMethod,
    expires_at: Timestamp,
}

/// The reply is the same whether or not the address can sign in. Only one that can gets mail.
pub fn mail_sign_in_code(tx: &mut Tx, site: &Site, address: &str, visitor: &Visitor) -> Result<Challenge> {
    let Mailing { address, challenge, code, proof } = Mailing::new(tx, site, address, visitor)?;
    if may_sign_up(tx.db, site, &address)? || !accounts::with_address(tx.db, &address)?.is_empty() {
        let text = format!(
            "Your code is {code}. You can also sign in with this link:\n\n{}\n\n\
             They work once, for 15 minutes. If you did not ask for them, do nothing.\n",
            site.link("sign-in", &proof).expose()
        );
        mail::queue(tx, &address, "Sign in to Muster", &text)?;
    }
    Ok(challenge)
}

/// For someone who is signed in, and wants this to be their account's proven address.
pub fn mail_confirmation_code(
    tx: &mut Tx,
    account: &Account,
    site: &Site,
    address: &str,
    visitor: &Visitor,
) -> Result<Challenge> {
    let Mailing { address, challenge, code, .. } = Mailing::new(tx, site, address, visitor)?;
    let text = format!(
        "Your code is {code}. It confirms this address for {}'s account at {}, and works for 15 minutes.\n\n\
         If you did not ask for it, give it to nobody.\n",
        accounts::load(tx.db, account.user())?.name,
        site.url
    );
    mail::queue(tx, &address, "Confirm your address for Muster", &text)?;
    Ok(challenge)
}

struct Mailing {
    address: String,
    challenge: Challenge,
    code: String,
    proof: Secret,
}

impl Mailing {
    fn new(tx: &mut Tx, site: &Site, address: &str, visitor: &Visitor) -> Result<Self> {
        if !site.sends_mail {
            return Err(Error::conflict("no_mail", "this server has no mail set up"));
        }
        let address = accounts::email(address)?;
        Bucket::codes(&address, visitor.ip).iter().try_for_each(|bucket| bucket.charge(tx))?;
        let (challenge, code) =
            (tokens::random("muc_"), format!("{:08}", rand::random_range(0..100_000_000)));
        let answer = Some(answer_hash(&challenge, &code));
        let AddressProof { proof } = issue(tx, address.clone(), String::new(), SignInMethod::Email, answer)?;
        Ok(Self { address, challenge: Challenge { challenge }, code, proof })
    }
}

pub fn answer(tx: &mut Tx, answer: &AnswerChallenge) -> Result<Verdict<AddressProof>> {
    Bucket::answers(&answer.challenge).charge(tx).map_err(|error| error.hint("Or ask for a new code."))?;
    let digits: String = answer.code.expose().chars().filter(char::is_ascii_digit).collect();
    let right = proofs::answer_hash.eq(answer_hash(&answer.challenge, &digits));
    let live = proofs::table.filter(right).filter(proofs::expires_at.gt(tx.now));
    let Some(row) = live.first::<ProofRow>(tx.db).optional()? else {
        return Ok(Err(Error::invalid("the code is wrong, used or expired")));
    };
    diesel::delete(proofs::table.find(&row.hash)).execute(tx.db)?;
    issue(tx, row.email, row.name, row.method, None).map(Ok)
}

/// Anyone can make the server call its provider, but only so often.
pub fn count_provider_call(tx: &mut Tx, visitor: &Visitor) -> Result<()> {
    Bucket::provider_calls(visitor.ip).charge(tx)
}

/// For an address that the server's OpenID Connect provider says it has verified.
pub fn from_provider(tx: &mut Tx, address: &str, name: &str) -> Result<AddressProof> {
    issue(tx, accounts::email(address)?, input::clip(name, input::NAME_CHARS), SignInMethod::Oidc, None)
}

pub fn attempt_password(tx: &mut Tx, proof: &Secret, visitor: &Visitor) -> Result<Attempt> {
    let address = find(tx.db, proof)?.email;
    Attempt::at_address(tx, &address, visitor)
}

/// An account that only says it has the address may be a stranger's, made in wait for its owner. It
/// takes that account's password to enter it.
pub fn sign_in(
    tx: &mut Tx,
    site: &Site,
    request: &ProofSignIn,
    password: Option<&Guess>,
    visitor: &Visitor,
) -> Result<Session> {
    let proof = spend(tx, &request.proof)?;
    let namesakes = accounts::with_address(tx.db, &proof.email)?;
    let user = match (namesakes.iter().find(|user| user.email_verified), password) {
        (Some(user), _) => user.id,
        (None, Some(guess)) => guess.owner(tx)?.ok_or_else(|| Error::invalid("the password is wrong"))?.id,
        (None, None) if namesakes.is_empty() || request.new_account => sign_up(tx, site, &proof)?,
        (None, None) => {
            let sentence = format_args!("the account with {} has not confirmed that address", proof.email);
            return Err(Error::conflict("address_unconfirmed", sentence)
                .hint("Give its password, this once, to show that it is yours."));
        }
    };
    accounts::confirm(tx, user, &proof.email)?;
    sessions::start(tx, user, proof.method, visitor)
}

/// Gives the caller's account the proven address.
pub fn confirm(tx: &mut Tx, account: &Account, proof: &Secret) -> Result<User> {
    let address = spend(tx, proof)?.email;
    accounts::confirm(tx, account.user(), &address)?;
    Ok(accounts::load(tx.db, account.user())?.into())
}

fn sign_up(tx: &mut Tx, site: &Site, proof: &ProofRow) -> Result<UserId> {
    if !may_sign_up(tx.db, site, &proof.email)? {
        return Err(Error::forbidden(format_args!("{} has not been invited", proof.email))
            .hint("Ask an admin of your workspace for an invitation."));
    }
    let mailbox = || input::clip(proof.email.split('@').next().unwrap_or_default(), input::NAME_CHARS);
    let name = input::line("name", &proof.name, input::NAME_CHARS).unwrap_or_else(|_| mailbox());
    accounts::create(tx, &name, &proof.email)
}

fn may_sign_up(db: &mut Db, site: &Site, address: &str) -> Result<bool> {
    let domain = address.split_once('@').unwrap_or_default().1;
    let is_open = site.open_domains.iter().any(|open| open.eq_ignore_ascii_case(domain));
    Ok(is_open || !invitations::to_address(db, address)?.is_empty())
}

fn issue(
    tx: &mut Tx,
    email: String,
    name: String,
    method: SignInMethod,
    answer_hash: Option<Vec<u8>>,
) -> Result<AddressProof> {
    let proof = tokens::random("mup_");
    let row =
        ProofRow { hash: tokens::hash(&proof), answer_hash, email, name, method, expires_at: tx.now + LIFE };
    diesel::insert_into(proofs::table).values(&row).execute(tx.db)?;
    Ok(AddressProof { proof })
}

fn find(db: &mut Db, proof: &Secret) -> Result<ProofRow> {
    let live = proofs::table.find(tokens::hash(proof)).filter(proofs::expires_at.gt(Timestamp::now()));
    live.get_result(db).optional()?.ok_or_else(|| {
        Error::invalid("this link or code is unknown, used or expired").hint("Start again for a new one.")
    })
}

/// A command that goes on to fail leaves the proof as it was.
fn spend(tx: &mut Tx, proof: &Secret) -> Result<ProofRow> {
    let row = find(tx.db, proof)?;
    diesel::delete(proofs::table.find(&row.hash)).execute(tx.db)?;
    Ok(row)
}

/// The code alone is short enough to be found from its hash.
fn answer_hash(challenge: &Secret, code: &str) -> Vec<u8> {
    tokens::hash(&format!("{} {code}", challenge.expose()).into())
}
