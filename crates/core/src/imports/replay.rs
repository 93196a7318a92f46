//! One record on its way in: whose it is, what its ids are here, and what had to give.

use std::cell::RefCell;
use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{
    ActorType, AgentId, AnyId, ImportKind, ImportedActor, IssueId, RuntimeId, Timestamp, UserId,
};
use sha2::{Digest, Sha256};
use uuid::{Builder, Uuid};

use super::repeat::{self, Brought};
use super::unwritten::Unwritten;
use super::{links, people};
use crate::issues::imported::Accepted;
use crate::issues::{self, IssueRow};
use crate::store::schema::imported;
use crate::{Actor, Db, Error, ErrorKind, Result, Tx, input};

/// How many numbered names are tried for one that is in use.
const NAMESAKES: usize = 50;

pub(crate) struct Replay {
    pub importer: Actor,
    /// In whose name the record is written.
    pub author: Actor,
    pub source_id: AnyId,
    /// The record has been brought before.
    pub is_repeat: bool,
    pub may_renumber: bool,
    pub remarks: Vec<String>,
    pub learnt: Learnt,
    pub unwritten: Unwritten,
}

/// What one record has looked up and the next need not. It lasts no longer than a batch, which holds
/// the workspace's lock.
#[derive(Default)]
pub(crate) struct Learnt {
    ids: RefCell<HashMap<(ImportKind, AnyId), Uuid>>,
    pub values: Accepted,
    pub absent_runtime: Option<RuntimeId>,
}

impl Replay {
    pub(super) fn new(actor: &Actor, may_renumber: bool) -> Self {
        Self {
            importer: actor.importing(),
            author: actor.importing(),
            source_id: AnyId(Uuid::nil()),
            is_repeat: false,
            may_renumber,
            remarks: Vec::new(),
            learnt: Learnt::default(),
            unwritten: Unwritten::default(),
        }
    }

    /// Begins a record.
    pub(super) fn turn_to(&mut self, source_id: AnyId) {
        (self.author, self.source_id, self.remarks) = (self.importer.clone(), source_id, Vec::new());
    }

    /// Sets the author and the clock. The caller puts the clock back.
    pub(super) fn go_back(
        &mut self,
        tx: &mut Tx,
        author: Option<ImportedActor>,
        at: Timestamp,
    ) -> Result<()> {
        if let Some(author) = author {
            let known = self.actor(tx, author)?;
            if known.is_none() {
                self.remark("its author is no longer there, so Muster is shown in their place");
            }
            self.author = self.importer.standing_for(known);
        }
        tx.now = tx.now.min(at);
        Ok(())
    }

    /// For what only a person can have.
    pub fn owner(&self) -> Actor {
        if self.author.person().is_some() { self.author.clone() } else { self.importer.clone() }
    }

    /// The id that a thing gets here. It follows from the source's, so text can link what is yet to come.
    pub fn foreseen(&self, kind: ImportKind, source: AnyId) -> Uuid {
        let workspace = self.importer.workspace().0;
        let hash =
            Sha256::digest([workspace.as_bytes(), kind.as_str().as_bytes(), source.0.as_bytes()].concat());
        Builder::from_random_bytes(std::array::from_fn(|index| hash[index])).into_uuid()
    }

    /// The id of the record itself.
    pub fn own_id(&self, kind: ImportKind) -> Uuid {
        self.foreseen(kind, self.source_id)
    }

    /// The id here of what has been brought. It may have been deleted since.
    pub fn local(&self, db: &mut Db, kind: ImportKind, source: AnyId) -> Result<Option<Uuid>> {
        let mut ids = self.learnt.ids.borrow_mut();
        if let Some(id) = ids.get(&(kind, source)) {
            return Ok(Some(*id));
        }
        let id = repeat::find(db, &self.importer, kind, source)?.map(|earlier| earlier.local_id.0);
        ids.extend(id.map(|id| ((kind, source), id)));
        Ok(id)
    }

    pub fn required(&self, db: &mut Db, kind: ImportKind, source: AnyId) -> Result<Uuid> {
        self.local(db, kind, source)?
            .ok_or_else(|| Error::invalid(format_args!("its {kind} was not brought")))
    }

    pub fn agent(&self, db: &mut Db, source: AnyId) -> Result<AgentId> {
        self.required(db, ImportKind::Agent, source).map(AgentId)
    }

    /// `None` if it has been deleted here.
    pub fn issue(&self, db: &mut Db, source: AnyId) -> Result<Option<IssueRow>> {
        let id = IssueId(self.foreseen(ImportKind::Issue, source));
        let issue = issues::unless_deleted(db, &self.importer, id)?;
        if issue.is_none() {
            self.required(db, ImportKind::Issue, source)?;
        }
        Ok(issue)
    }

    /// Someone who had left the source gets a stand-in without a name.
    pub fn person(&self, tx: &mut Tx, source: AnyId) -> Result<UserId> {
        if let Some(known) = self.local(tx.db, ImportKind::Person, source)? {
            return Ok(UserId(known));
        }
        let user = people::stand_in(tx, &self.importer, "Former member")?;
        self.link(tx, ImportKind::Person, source, user)?;
        Ok(user)
    }

    /// `None` for an agent or a squad that was not brought.
    pub fn actor(&self, tx: &mut Tx, who: ImportedActor) -> Result<Option<(ActorType, AnyId)>> {
        let id = match who.kind {
            ActorType::Member => Some(self.person(tx, who.id)?.0),
            ActorType::Agent => self.local(tx.db, ImportKind::Agent, who.id)?,
            ActorType::Squad => self.local(tx.db, ImportKind::Squad, who.id)?,
            ActorType::System => Some(self.importer.workspace().0),
        };
        Ok(id.map(|id| (who.kind, AnyId(id))))
    }

    pub fn required_actor(&self, tx: &mut Tx, who: ImportedActor) -> Result<(ActorType, AnyId)> {
        self.actor(tx, who)?.ok_or_else(|| Error::invalid(format_args!("that {} was not brought", who.kind)))
    }

    pub fn remark(&mut self, text: impl Into<String>) {
        self.remarks.push(text.into());
    }

    /// Does something that the record can do without. If it is refused, a remark says so.
    pub fn attempt<T>(
        &mut self,
        tx: &mut Tx,
        what: &str,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<Option<T>> {
        self.tolerate(what, tx.savepoint(work))
    }

    /// The same, for a step that wrote nothing if it failed.
    pub fn tolerate<T>(&mut self, what: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.kind != ErrorKind::Internal => {
                self.remark(format!("{what}{}{error}", repeat::LEFT_OUT));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Markdown that fits, with its links pointing here.
    pub fn markdown(&mut self, db: &mut Db, field: &str, text: &str, max_chars: usize) -> Result<String> {
        let text = links::rewrite(text, |kind, source| {
            Ok(self
                .local(db, kind, source)?
                .or((kind != ImportKind::File).then(|| self.foreseen(kind, source))))
        })?;
        Ok(self.text(field, &text, max_chars))
    }

    pub fn text(&mut self, field: &str, text: &str, max_chars: usize) -> String {
        if text.chars().nth(max_chars).is_some() {
            self.remark(format!("its {field} was cut to {max_chars} characters"));
        }
        input::clip(text, max_chars)
    }

    /// One line that says something.
    pub fn line(&mut self, field: &str, text: &str, max_chars: usize) -> String {
        let text = text.trim_start_matches('\u{feff}').trim();
        let lines = Vec::from_iter(text.split(['\r', '\n']).filter(|line| !line.is_empty()));
        match lines.len() {
            0 => self.remark(format!("its {field} was blank")),
            1 => {}
            _ => self.remark(format!("its {field} was put on one line")),
        }
        self.text(field, &if lines.is_empty() { "Untitled".to_owned() } else { lines.join(" ") }, max_chars)
    }

    /// Has `create` try the name, and then numbered ones until one is free.
    pub fn named<T>(
        &mut self,
        tx: &mut Tx,
        name: &str,
        mut create: impl FnMut(&mut Tx, String) -> Result<T>,
    ) -> Result<T> {
        let name = self.line("name", name, input::NAME_CHARS);
        let stem = input::clip(&name, input::NAME_CHARS - 5);
        let numbered = (2..=NAMESAKES).map(|number| format!("{stem} ({number})"));
        for candidate in std::iter::once(name.clone()).chain(numbered) {
            match tx.savepoint(|tx| create(tx, candidate.clone())) {
                Err(error) if error.body.code.as_deref() == Some("name_in_use") => {}
                Ok(made) if candidate != name => {
                    self.remark(format!("its name is in use, so here it is {candidate:?}"));
                    return Ok(made);
                }
                outcome => return outcome,
            }
        }
        Err(Error::invalid("its name is in use"))
    }

    /// For what comes as a part of a record.
    pub(super) fn link(
        &self,
        tx: &mut Tx,
        kind: ImportKind,
        source: AnyId,
        local: impl Into<AnyId>,
    ) -> Result<()> {
        let row = repeat::Earlier::new(&self.importer, kind, source, &Brought::new(local), &[]);
        diesel::insert_into(imported::table).values(&row).execute(tx.db)?;
        Ok(())
    }

    pub(super) fn remember(&mut self, kind: ImportKind, brought: &Brought) {
        let row = repeat::Earlier::new(&self.importer, kind, self.source_id, brought, &self.remarks);
        self.unwritten.imported.push(row);
    }

    pub(super) fn write(&mut self, tx: &mut Tx) -> Result<()> {
        self.unwritten.write(tx, &self.importer)
    }
}
