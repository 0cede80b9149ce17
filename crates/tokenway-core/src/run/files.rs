//! The files that a root comes to hold, and who keeps the right to one once their task or action is done.

use tokenway_script::{Name, Value};

use super::Run;
use crate::{FileUse, Form, TokenIx, files_in, files_shown};

impl Run<'_> {
    /// For all values that come from outside.
    pub(crate) fn keep_files(&mut self, values: &[(Name, Value)]) {
        let files = files_in(values.iter().map(|(_, value)| value));
        if !files.is_empty() {
            self.effects.files.extend(files.into_iter().map(|file| FileUse { file, reader: None }));
        }
    }

    pub(crate) fn keep_files_of_action(&mut self, form: &Form, user: Option<&Name>) {
        self.effects.files.extend(uses_of(form, user));
    }

    /// Call it while the task is still open. One without texts of its own shows no values, and so no files.
    pub(crate) fn keep_files_shown(&mut self, ix: TokenIx, user: Option<&Name>) {
        let Some(texts) = self.root[ix].task().and_then(|task| task.texts.as_ref()) else { return };
        self.effects.files.extend(uses_of(&texts.form, user));
    }
}

fn uses_of(form: &Form, reader: Option<&Name>) -> Vec<FileUse> {
    files_shown(form).into_iter().map(|file| FileUse { file, reader: reader.cloned() }).collect()
}
