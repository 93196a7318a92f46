//! A skill's files, and the rules that the server and a daemon both hold them to.

use serde::{Deserialize, Serialize};
use serde_with::As;
use serde_with::base64::Base64;
use utoipa::ToSchema;

use crate::{SkillFileId, SkillId, Timestamp};

pub const SKILL_MD: &str = "SKILL.md";
const MAX_FILES: usize = 1_000;
const MAX_BYTES: u64 = 25 << 20;
const MAX_PATH_BYTES: usize = 500;
const MAX_NAME_BYTES: usize = 255;
/// Room for the largest skill in Base64.
pub const MAX_SKILL_UPLOAD_BYTES: usize = 36 << 20;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillFile {
    /// The same for as long as the path is.
    pub id: SkillFileId,
    pub skill_id: SkillId,
    pub path: String,
    /// Empty for a binary file, whose bytes have a route of their own.
    pub content: String,
    pub binary: bool,
    pub executable: bool,
    pub size: u64,
    pub sha256: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// With neither kind of content, the file keeps the bytes that it had.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PutSkillFile {
    pub path: String,
    pub content: Option<String>,
    #[serde(default, with = "As::<Option<Base64>>")]
    #[schema(value_type = Option<String>, format = Byte)]
    pub content_base64: Option<Vec<u8>>,
    /// If absent it stays as it was; a new file is executable if it starts with `#!`.
    pub executable: Option<bool>,
    /// The path that the file had until now.
    pub renamed_from: Option<String>,
}

/// A file on its way into a skill, or from one to a machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PackedFile {
    pub path: String,
    #[serde(rename = "content_base64", with = "As::<Base64>")]
    #[schema(value_type = String, format = Byte)]
    pub bytes: Vec<u8>,
    /// If absent, a file that starts with `#!` is executable.
    pub executable: Option<bool>,
}

/// Accepts a path that stays inside the skill's folder and can be written on every system.
pub fn check_skill_path(path: &str) -> Result<(), String> {
    let any_name = |test: fn(&str) -> bool| path.split('/').any(test);
    let fault = if path.len() > MAX_PATH_BYTES || any_name(|name| name.len() > MAX_NAME_BYTES) {
        &format!("is over the limit of {MAX_PATH_BYTES} bytes, or {MAX_NAME_BYTES} for one name")
    } else if path.starts_with('/') || path.get(1..3) == Some(":/") || any_name(|name| name == "..") {
        "leads out of the skill's folder"
    } else if any_name(|name| matches!(name, "" | ".")) {
        "has an empty part"
    } else if path.contains(|c: char| c == '\\' || c.is_control()) {
        "has a backslash or a control character"
    } else if any_name(|name| name.eq_ignore_ascii_case(".git")) {
        "lies in a .git folder"
    } else {
        return Ok(());
    };
    Err(format!("the path {:?} {fault}", path.chars().take(120).collect::<String>()))
}

pub fn check_skill_size(files: usize, bytes: u64) -> Result<(), String> {
    if files > MAX_FILES {
        return Err(format!("the skill is over the limit of {MAX_FILES} files"));
    }
    if bytes > MAX_BYTES {
        return Err(format!("the skill's files are over the limit of {} MiB in all", MAX_BYTES >> 20));
    }
    Ok(())
}

/// Whether a file or folder of this name is something that Git or a file manager left behind.
pub fn is_clutter(name: &str) -> bool {
    matches!(name, ".git" | "__MACOSX" | ".DS_Store" | "Thumbs.db" | "desktop.ini") || name.starts_with("._")
}
