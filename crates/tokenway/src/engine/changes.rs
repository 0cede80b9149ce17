//! For Tokenway's own server: how it finds out that it is worth looking again.

use std::time::Duration;

use tokenway_core::Topic;

use super::Engine;
use crate::errors::Result;
use crate::request::TakeJobs;

impl Engine {
    /// Stays the same only while nothing is written, through any engine. `None` if the store cannot tell.
    #[doc(hidden)]
    pub fn change_mark(&self) -> Result<Option<String>> {
        self.require_operator("watch for changes")?;
        self.runtime.store.change_mark()
    }

    /// How long it is until a job of this type is due, if there is one.
    #[doc(hidden)]
    pub fn time_until_job(&self, request: &TakeJobs) -> Result<Option<Duration>> {
        self.require_worker("take jobs")?;
        let topic = Topic::Job(request.job.as_str().into());
        let Some(first) = self.runtime.store.first_wait(&topic)? else { return Ok(None) };
        let micros = first.due.saturating_sub(self.runtime.now().unix_micros());
        Ok(Some(Duration::from_micros(micros.try_into().unwrap_or(0))))
    }
}
