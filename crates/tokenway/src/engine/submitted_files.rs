//! The files among a command's values. The core has no store, so they are looked up here, before any root is locked.

use std::borrow::Cow;

use tokenway_core::{Actor, Error, ErrorCode, FieldError, FileId, KnownFile, KnownFiles, Preview};
use tokenway_core::{files_in, with_true_files};
use tokenway_script::Values;

use super::Engine;
use crate::errors::Result;

/// In one command, since each is looked up.
const MOST_FILES: usize = 1_000;

/// The files that must still exist when the command is committed.
pub(super) fn allowed(files: &KnownFiles) -> Vec<FileId> {
    files.iter().filter(|(_, known)| matches!(known, KnownFile::Allowed(_))).map(|(id, _)| *id).collect()
}

impl Engine {
    /// Runs a command that may go through a form. Only the form knows which values are files, so it refuses those
    /// that it has not been told of, and is then tried again. A command without files runs once.
    pub(super) fn with_files<T>(&self, files: KnownFiles, run: impl Fn(&Actor) -> Result<T>) -> Result<T> {
        let mut actor = Actor { files, ..self.caller.clone() };
        loop {
            match run(&actor) {
                Err(refusal) if self.look_up_unknown(refusal.fields(), &mut actor.files)? => {}
                outcome => return outcome,
            }
        }
    }

    /// The same for a preview.
    pub(super) fn preview_with_files(&self, preview: impl Fn(&Actor) -> Result<Preview>) -> Result<Preview> {
        let mut actor = self.caller.clone();
        loop {
            let preview = preview(&actor)?;
            if !self.look_up_unknown(&preview.problems, &mut actor.files)? {
                return Ok(preview);
            }
        }
    }

    /// For values that go through no form: refuses a file that is not the caller's to use, and puts the engine's own
    /// record in place of the others. A map that only looks like a file stays as it is.
    pub(super) fn vouch_for_files<'a>(&self, values: &'a Values) -> Result<(Cow<'a, Values>, KnownFiles)> {
        let mut files = KnownFiles::new();
        for (name, value) in values {
            for id in files_in([value]) {
                self.look_up(id, &mut files)?;
                if matches!(files[&id], KnownFile::Denied) {
                    return Err(vec![FieldError::new(name, "file", "holds a file that you may not use")].into());
                }
            }
        }
        if files.is_empty() {
            return Ok((Cow::Borrowed(values), files));
        }
        let values = values.iter().map(|(name, value)| (name.clone(), with_true_files(value, &files))).collect();
        Ok((Cow::Owned(values), files))
    }

    /// Whether there were any.
    fn look_up_unknown(&self, problems: &[FieldError], files: &mut KnownFiles) -> Result<bool> {
        let before = files.len();
        for id in problems.iter().filter_map(|problem| problem.unknown_file) {
            self.look_up(id, files)?;
        }
        Ok(files.len() > before)
    }

    fn look_up(&self, id: FileId, files: &mut KnownFiles) -> Result<()> {
        if files.contains_key(&id) {
            return Ok(());
        }
        if files.len() == MOST_FILES {
            return Err(Error::new(ErrorCode::Limit, format!("one command may name at most {MOST_FILES} files")));
        }
        let known = match self.stored_file(id)? {
            Some(stored) if self.may_read(&stored)? => KnownFile::Allowed(stored.file),
            Some(_) => KnownFile::Denied,
            None => KnownFile::Absent,
        };
        files.insert(id, known);
        Ok(())
    }
}
