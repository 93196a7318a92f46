//! Keeping what this machine offers true. A heartbeat only looks at files; a CLI is started when
//! it is new or has changed, one at a time.

use std::collections::HashMap;
use std::sync::Arc;

use muster_api::daemon::RuntimeOffer;
use muster_api::{Profile, WorkspaceId};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use crate::daemon::Machine;
use crate::discovery::{self, Runtime};
use crate::examination::Finding;
use crate::profiles::Choices;

impl Machine {
    pub async fn keep_offer(self: &Arc<Self>) {
        let mut findings = HashMap::new();
        let mut examining = JoinSet::new();
        let mut heartbeat = interval_at(Instant::now() + self.settings.heartbeat, self.settings.heartbeat);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let runtimes = self.publish(&findings);
            let is_due = |runtime: &Runtime| {
                let known = findings.get(&runtime.key);
                runtime.can_be_examined()
                    && !known.is_some_and(|known| known.holds_for(runtime, &self.settings))
            };
            if examining.is_empty()
                && let Some(runtime) = runtimes.into_iter().find(is_due)
            {
                let machine = self.clone();
                examining.spawn(async move {
                    let finding = Finding::of(&runtime, &machine.settings, &machine.sandbox).await;
                    (runtime.key, finding)
                });
            }
            tokio::select! {
                Some(Ok((key, finding))) = examining.join_next() => drop(findings.insert(key, finding)),
                () = self.profiles_changed.notified() => {}
                _ = heartbeat.tick() => drop(self.check_hold().await),
            }
        }
    }

    /// The runtime that an order from this workspace names.
    pub fn runtime(&self, workspace: WorkspaceId, key: &str) -> Option<Runtime> {
        match self.profile(workspace, key) {
            Some(profile) => discovery::of_profile(&self.choices(), &profile),
            None => discovery::find(&self.settings, key),
        }
    }

    pub fn profile(&self, workspace: WorkspaceId, key: &str) -> Option<Profile> {
        let status = self.status.borrow();
        let link = status.workspaces.iter().find(|link| link.id == workspace)?;
        link.profiles.iter().find(|profile| profile.id.to_string() == key).cloned()
    }

    /// Gives the runtimes that are offered to any workspace.
    fn publish(&self, findings: &HashMap<String, Finding>) -> Vec<Runtime> {
        let offers = |runtimes: &[Runtime]| -> Vec<RuntimeOffer> {
            runtimes.iter().map(|runtime| runtime.offer(findings.get(&runtime.key), &self.settings)).collect()
        };
        let (mut runtimes, choices) = (discovery::all(&self.settings), self.choices());
        self.status.send_if_modified(|status| {
            let mut changed = update(&mut status.offer.runtimes, offers(&runtimes));
            for link in &mut status.workspaces {
                let profiles = link.profiles.iter();
                let own: Vec<_> =
                    profiles.clone().filter_map(|one| discovery::of_profile(&choices, one)).collect();
                let unaccepted = profiles.filter(|one| !choices.accepts(one)).map(|one| one.id).collect();
                changed |= update(&mut link.profile_runtimes, offers(&own));
                changed |= update(&mut link.unaccepted_profiles, unaccepted);
                runtimes.extend(own);
            }
            changed
        });
        runtimes
    }

    /// A damaged file accepts nothing, and `muster daemon profiles` says what is wrong with it.
    fn choices(&self) -> Choices {
        Choices::load(&self.settings.home).unwrap_or_default()
    }
}

/// Says whether that was a change.
fn update<T: PartialEq>(place: &mut T, value: T) -> bool {
    std::mem::replace(place, value) != *place
}
