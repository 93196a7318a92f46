//! Reading once for many streams. These types last for one round of reads, so they serve nothing stale.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use muster_api::{EventPage, Role, RunId, UserId, WorkspaceId};

use crate::events::Stretch;
use crate::runs::transcript::{self, Headlines};
use crate::{Actor, Db, Result};

/// Pages of the log, as `T`.
pub struct Pages<T> {
    stretches: HashMap<(WorkspaceId, i64), Shared<T>>,
}

struct Shared<T> {
    stretch: Stretch,
    by_role: Vec<(Role, T)>,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self { stretches: HashMap::new() }
    }
}

impl<T: Clone> Pages<T> {
    /// As [`crate::events::read`]. Readers to whom the page looks the same share one call of `render`.
    pub fn read(
        &mut self,
        db: &mut Db,
        actor: &Actor,
        after: i64,
        render: impl FnOnce(EventPage) -> Result<T>,
    ) -> Result<T> {
        let Shared { stretch, by_role } = match self.stretches.entry((actor.workspace(), after)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Shared { stretch: Stretch::load(db, actor, Some(after))?, by_role: Vec::new() })
            }
        };
        if stretch.is_personal_to(actor) {
            return render(stretch.page(db, actor)?);
        }
        if let Some((_, page)) = by_role.iter().find(|(role, _)| *role == actor.role()) {
            return Ok(page.clone());
        }
        let page = render(stretch.page(db, actor)?)?;
        by_role.push((actor.role(), page.clone()));
        Ok(page)
    }
}

/// What working agents are doing.
#[derive(Default)]
pub struct Steps(HashMap<WorkspaceId, AtWork>);

struct AtWork {
    public: Arc<Headlines>,
    private: Vec<(UserId, RunId)>,
}

impl Steps {
    /// Those that every member sees, and those of the actor's own chats.
    pub fn read(&mut self, db: &mut Db, actor: &Actor) -> Result<[Arc<Headlines>; 2]> {
        let AtWork { public, private } = match self.0.entry(actor.workspace()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(AtWork {
                public: Arc::new(transcript::headlines_at_work(db, &actor.as_anyone())?),
                private: transcript::private_turns(db, actor)?,
            }),
        };
        let own = private.iter().filter(|(person, _)| Some(*person) == actor.person());
        let own = transcript::headlines(db, actor, own.map(|(_, run)| *run).collect())?;
        Ok([public.clone(), Arc::new(own)])
    }
}
