//! Small Git repositories.

use std::collections::BTreeMap;
use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use walkdir::WalkDir;

use crate::{Home, stdout_of, write};

/// A person's repository on the branch `main`. Dropping it deletes it.
pub struct Repo {
    home: Home,
    path: PathBuf,
}

impl Repo {
    /// With one commit, of these `(path, content)` pairs.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let repo = Self::made_by(&["init", "--initial-branch=main"]);
        repo.commit("Start", files);
        repo
    }

    pub fn clone_of(url: &str) -> Self {
        Self::made_by(&["clone", url])
    }

    fn made_by(arguments: &[&str]) -> Self {
        let home = Home::new();
        let path = home.path().join("shop");
        stdout_of(home.command("git").args(arguments).arg(&path)).unwrap();
        Self { home, path }
    }

    /// For a [`Computer::unprivileged`](crate::Computer::unprivileged): git distrusts another user's repository.
    pub fn unprivileged(mut self) -> Self {
        self.home.leave_root();
        self.git(&["status"]);
        self
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path, as `--repo` takes it.
    pub fn location(&self) -> &str {
        self.path.to_str().unwrap()
    }

    fn command(&self) -> Command {
        let mut git = self.home.command("git");
        git.current_dir(&self.path);
        git
    }

    /// What git printed, less the final newline.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        stdout_of(self.command().args(arguments)).unwrap().trim_end().to_owned()
    }

    pub fn succeeds(&self, arguments: &[&str]) -> bool {
        stdout_of(self.command().args(arguments)).is_ok()
    }

    pub fn commit(&self, message: &str, files: &[(&str, &str)]) {
        for (path, content) in files {
            write(&self.path.join(path), content);
            self.git(&["add", "--", path]);
        }
        self.git(&["commit", "--allow-empty", "--message", message]);
    }

    pub fn branches(&self) -> Vec<String> {
        self.git(&["branch", "--format=%(refname:short)"]).lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn files_at(&self, revision: &str) -> Vec<String> {
        self.git(&["ls-tree", "-r", "--name-only", revision]).lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn read_at(&self, revision: &str, path: &str) -> String {
        stdout_of(self.command().args(["show", &format!("{revision}:{path}")])).unwrap()
    }

    /// Every file of the working copy, with its `HEAD`, index and configuration.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let tree = WalkDir::new(&self.path).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        let files = tree.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        let state = ["HEAD", "index", "config"].map(|name| self.path.join(".git").join(name));
        files.chain(state).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

/// A bare repository that takes fetches and pushes on loopback.
pub struct Remote {
    pub bare: Repo,
    port: u16,
    dropped: Arc<AtomicBool>,
}

impl Remote {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let bare = Repo::made_by(&["clone", "--bare", Repo::with_files(files).location()]);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let dropped = Arc::new(AtomicBool::new(false));

        // One `git daemon` per connection leaves no process to stop and no port to race for.
        let mut daemon = bare.command();
        daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none"]);
        daemon.arg(format!("--base-path={}", bare.home.path().display())).stderr(Stdio::null());
        let stop = dropped.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let socket = OwnedFd::from(connection);
                let mut git = daemon.stdin(socket.try_clone().unwrap()).stdout(socket).spawn().unwrap();
                // The command would hold the socket open.
                daemon.stdin(Stdio::null()).stdout(Stdio::null());
                std::thread::spawn(move || git.wait());
            }
        });
        Self { bare, port, dropped }
    }

    /// Serves it under a path such as `acme/shop` too.
    pub fn url_as(&self, path: &str) -> String {
        let link = self.bare.home.path().join(path);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.bare.path(), link).unwrap();
        format!("git://127.0.0.1:{}/{path}", self.port)
    }

    pub fn url(&self) -> String {
        format!("git://127.0.0.1:{}/shop", self.port)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.dropped.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}
