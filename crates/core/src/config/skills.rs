use muster_api::{
    ConfigItem, ConfigKind, PackedFile, PutSkillFile, SKILL_MD, Skill, SkillHeading, SkillId, SkillSettings,
    SkillSpec,
};

use super::{Item, Job, Stored};
use crate::skills::{self, Document};
use crate::{Db, Error, Result, Tx};

impl Item for SkillSpec {
    const KIND: ConfigKind = ConfigKind::Skill;
    type Id = SkillId;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn into_item(self) -> ConfigItem {
        ConfigItem::Skill(self)
    }

    fn stored(db: &mut Db, job: &Job, only: Option<&SkillId>) -> Result<Vec<Stored<Self>>> {
        let ids = skills::list(db, job.actor)?.into_iter().map(|skill| skill.id);
        let ids = ids.filter(|id| only.is_none_or(|only| only == id));
        ids.map(|id| Ok(Stored::new(id, described(db, job, id)?))).collect()
    }

    fn put(&self, tx: &mut Tx, job: &mut Job, old: Option<&Stored<Self>>) -> Result<SkillId> {
        let content = content(self)?;
        let description = self.heading.as_ref().and_then(|heading| heading.description.clone());
        let file = |file: &PackedFile| PutSkillFile {
            path: file.path.clone(),
            content_base64: Some(file.bytes.clone()),
            executable: file.executable,
            ..PutSkillFile::default()
        };
        let settings = SkillSettings {
            name: Some(self.name.clone()),
            description: Some(
                description.or_else(|| Document::parse(content).description()).unwrap_or_default(),
            ),
            content: Some(content.to_owned()),
            files: Some(self.files.iter().filter(|file| file.path != SKILL_MD).map(file).collect()),
            ..SkillSettings::default()
        };
        let skill = match old {
            Some(old) => skills::update(tx, job.actor, old.id, settings),
            None => skills::create(tx, job.actor, settings),
        };
        Ok(skill?.summary.id)
    }

    fn remove(tx: &mut Tx, job: &Job, id: SkillId) -> Result<()> {
        skills::delete(tx, job.actor, id)
    }
}

/// With the name that it is going to have, and its files in an export's order.
pub(super) fn named(mut skill: SkillSpec) -> SkillSpec {
    let own = skill.heading.as_ref().and_then(|heading| heading.name.clone());
    skill.name = own.or_else(|| Document::parse(content(&skill).ok()?).name()).unwrap_or(skill.name);
    skill.files.sort_by(|a, b| a.path.cmp(&b.path));
    skill
}

fn content(skill: &SkillSpec) -> Result<&str> {
    let file = skill.files.iter().find(|file| file.path == SKILL_MD);
    let file = file.ok_or_else(|| Error::invalid("a skill needs a SKILL.md"))?;
    str::from_utf8(&file.bytes).map_err(|_| Error::invalid("SKILL.md is not UTF-8 text"))
}

fn described(db: &mut Db, job: &Job, id: SkillId) -> Result<SkillSpec> {
    let Skill { summary, content, files: others } = skills::get(db, job.actor, id)?;
    let document = Document::parse(&content);
    let says_so = document.name().as_ref() == Some(&summary.name)
        && document.description().unwrap_or_default() == summary.description;
    let heading = SkillHeading { name: Some(summary.name.clone()), description: Some(summary.description) };
    let mut files =
        vec![PackedFile { path: SKILL_MD.to_owned(), bytes: content.into(), executable: Some(false) }];
    for file in others {
        let bytes =
            if file.binary { skills::file_bytes(db, job.actor, id, file.id)? } else { file.content.into() };
        files.push(PackedFile { path: file.path, bytes, executable: Some(file.executable) });
    }
    Ok(named(SkillSpec { name: summary.name, heading: (!says_so).then_some(heading), files }))
}
