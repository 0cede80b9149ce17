//! Uploading and downloading files, and who may.

use std::fmt;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokenway_core::{Actor, Context, Error, ErrorCode, FileId, FileInfo, Root, WaitKind};
use tokenway_core::{action_form, files_in, files_shown, job_values, may_fire};

use super::Engine;
use super::tasks::is_open_to;
use crate::errors::{Result, not_found};
use crate::receipts::{id_in_use, receipt};
use crate::runtime::unless_unreadable;
use crate::store::{StoredFile, Written};

/// How long an upload waits to be submitted.
const UPLOAD_LIFE: Duration = Duration::from_secs(24 * 3600);
/// What one user may have uploaded and not submitted.
const MOST_WAITING_FILES: u64 = 500;
const MOST_WAITING_BYTES: u64 = 500 << 20;
const LONGEST_NAME: usize = 255;

/// A file with its content.
#[derive(Clone)]
#[non_exhaustive]
pub struct Download {
    /// Its id, name, size and media type.
    pub file: FileInfo,
    /// Its bytes.
    pub content: Vec<u8>,
}

impl fmt::Debug for Download {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Download").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Engine {
    /// Stores a file of up to [`FileInfo::MAX_SIZE`] bytes, and gives the value for a `file` field.
    ///
    /// Only the name's last part is kept, and its ending gives the media type. Unless the file is submitted within
    /// 24 hours, it is removed. One user may have 500 such files, of 500 MiB together.
    ///
    /// ```
    /// # let engine = tokenway::Engine::in_memory();
    /// let file = engine.upload("scans/taxi.pdf", b"%PDF-1.7")?;
    /// assert_eq!((&*file.name, &*file.media_type), ("taxi.pdf", "application/pdf"));
    /// assert_eq!(engine.download(file.id)?.content, b"%PDF-1.7");
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn upload(&self, name: &str, content: impl Into<Vec<u8>>) -> Result<FileInfo> {
        if !self.is_worker {
            self.known_viewer()?;
        }
        let (name, content) = (plain_name(name)?, content.into());
        if content.len() > FileInfo::MAX_SIZE {
            return Err(too_large(&name));
        }
        let digest = self.request_id.as_ref().map(|_| format!("{:x}", Sha256::digest(&content)));
        self.idempotent(&("upload", &name, digest), |request| {
            let (now, size) = (self.runtime.now(), content.len() as u64);
            let uploader = self.caller.user.as_deref().unwrap_or_default();
            let _lock = self.runtime.locks.lock(format!("uploads of {uploader}"));
            self.check_room_for_upload(size)?;
            let media_type = mime_guess::from_path(&name).first_raw().unwrap_or("application/octet-stream");
            let file =
                FileInfo::new(self.runtime.environment.new_id().into(), name.clone(), size, media_type.to_owned());
            let expires = Some(now.saturating_add(UPLOAD_LIFE));
            let stored = StoredFile { file: file.clone(), uploader: uploader.to_owned(), expires };
            match self.runtime.store.add_file(stored, content, receipt(request, &file)?)? {
                Written::Repeated => Err(id_in_use()),
                _ => Ok(file),
            }
        })
    }

    /// For Tokenway's own tools: uploads a file from the disk. One that is too large is refused unread.
    #[doc(hidden)]
    pub fn upload_path(&self, path: &std::path::Path) -> Result<FileInfo> {
        use std::io::Read;
        let name = path.to_string_lossy();
        let unreadable = |error| Error::new(ErrorCode::InvalidInput, format!("cannot read {name}: {error}"));
        let file = std::fs::File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > FileInfo::MAX_SIZE as u64 {
            return Err(too_large(&name));
        }
        // A pipe has no length.
        let mut content = Vec::new();
        file.take(FileInfo::MAX_SIZE as u64 + 1).read_to_end(&mut content).map_err(unreadable)?;
        self.upload(&name, content)
    }

    /// A file, for its uploader, the operator, whoever may do or did a task or an action that shows it, and a worker
    /// while a job that has it in its input is taken. To others it is `not_found`, as it is to someone who has left a
    /// closed directory.
    pub fn download(&self, id: FileId) -> Result<Download> {
        let has_left =
            !self.is_worker && self.viewer()?.is_some() && self.require_known(&*self.runtime.deployments()?).is_err();
        if !has_left
            && let Some(stored) = self.stored_file(id)?
            && self.may_read(&stored)?
            && let Some(content) = self.runtime.store.file_content(id)?
        {
            return Ok(Download { file: stored.file, content });
        }
        Err(not_found("file", id))
    }

    fn check_room_for_upload(&self, size: u64) -> Result<()> {
        let Some(user) = &self.caller.user else { return Ok(()) };
        let (files, bytes) = self.runtime.store.waiting_uploads(user, self.runtime.now())?;
        if files >= MOST_WAITING_FILES || bytes + size > MOST_WAITING_BYTES {
            let message = format!(
                "a user may have {MOST_WAITING_FILES} files, of {} MiB together, that are uploaded and not submitted; \
                submit them, or wait until they are 24 hours old",
                MOST_WAITING_BYTES >> 20
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
        Ok(())
    }

    /// An upload that has expired is gone, whether or not a tick has removed it yet.
    pub(super) fn stored_file(&self, id: FileId) -> Result<Option<StoredFile>> {
        let now = self.runtime.now();
        Ok(self.runtime.store.file(id)?.filter(|stored| stored.expires.is_none_or(|expires| now < expires)))
    }

    pub(super) fn may_read(&self, stored: &StoredFile) -> Result<bool> {
        if self.caller.privileged {
            return Ok(true);
        }
        let (Some(user), id) = (self.caller.user.as_deref(), stored.file.id) else { return Ok(false) };
        if stored.uploader == user || self.runtime.store.has_read_file(id, user)? {
            return Ok(true);
        }
        for root in self.runtime.store.roots_with_file(id)? {
            let is_shown = self.runtime.read(root, |context, root| {
                let Some(root) = root else { return Ok(false) };
                Ok(if self.is_worker {
                    is_in_taken_job(context, root, id)
                } else {
                    is_in_task(context, root, id, user) || is_in_action(context, root, id, &self.caller)
                })
            });
            if unless_unreadable(is_shown)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_in_task(context: &Context, root: &Root, file: FileId, user: &str) -> bool {
    root.waits(WaitKind::Task, None).any(|token| {
        let texts = root[token].task().and_then(|task| task.texts.as_ref());
        texts.is_some_and(|texts| files_shown(&texts.form).contains(&file))
            && is_open_to(context, root, token, Some(user))
    })
}

fn is_in_action(context: &Context, root: &Root, file: FileId, actor: &Actor) -> bool {
    root.tokens().filter(|(_, token)| token.is_armed_action()).any(|(trigger, _)| {
        may_fire(context, root, trigger, actor).is_ok()
            && action_form(context, root, trigger, actor).is_ok_and(|form| files_shown(&form).contains(&file))
    })
}

fn is_in_taken_job(context: &Context, root: &Root, file: FileId) -> bool {
    root.waits(WaitKind::Job, None).any(|ix| {
        root[ix].job().is_some_and(|job| job.is_leased)
            && files_in(job_values(context.catalog, root, ix).values()).contains(&file)
    })
}

fn too_large(name: &str) -> Error {
    Error::new(ErrorCode::Limit, format!("{name} is larger than the limit of {} MiB", FileInfo::MAX_SIZE >> 20))
}

/// Without folders, and without characters that could drive a terminal or disguise the ending.
fn plain_name(given: &str) -> Result<String> {
    let is_unsafe = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let name = given.rsplit(['/', '\\']).next().unwrap_or_default().trim().replace(is_unsafe, "_");
    if name.trim_matches('.').is_empty() || name.chars().count() > LONGEST_NAME {
        let message = format!("a file needs a name of 1 to {LONGEST_NAME} characters, not counting its folders");
        return Err(Error::new(ErrorCode::InvalidInput, message));
    }
    Ok(name)
}
