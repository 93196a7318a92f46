//! What an agent CLI has to do without until the machine's owner grants it.

use std::path::PathBuf;

use super::Grant;

#[derive(Clone, Default)]
pub struct Lacking {
    /// Where the user keeps a login that cannot be lent.
    pub login: Option<PathBuf>,
    pub tmp: bool,
}

impl Lacking {
    /// A login's directory is there whether or not it holds one, so it is named only for a CLI that `is_refused`.
    pub fn advice(&self, is_refused: bool, machine: &str) -> Option<String> {
        let say = |why: &str, grant: Grant| Some(format!("{why}, run `{}` on {machine}.", grant.command()?));
        let login = self.login.clone().filter(|login| is_refused || login.is_file()).and_then(|login| {
            say(
                "A login that it has saved cannot be lent safely. To let runs use and change it",
                Grant::Write(login),
            )
        });
        let tmp = say("It works only with the shared /tmp. To allow that", Grant::Tmp).filter(|_| self.tmp);
        [login, tmp].into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
    }
}
