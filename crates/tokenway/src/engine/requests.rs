//! Making a command safe to repeat.

use serde::Serialize;

use super::Engine;
use crate::errors::Result;
use crate::receipts::{self, Answer, Request};
use crate::view::Instance;

impl Engine {
    /// A handle for one command that is safe to repeat, for instance after a `storage` error or a crash has left
    /// its outcome unknown.
    ///
    /// The id is stored in the command's own transaction. Repeating the command with it changes nothing and gives
    /// the first answer again; another command with it is a `conflict`. A refused command does not use it up.
    ///
    /// Each caller has its own request ids. [`purge`](Self::purge) deletes an id with its instance or, if it has
    /// none, once it is older than the time given.
    ///
    /// ```
    /// # use tokenway::{Engine, Start};
    /// # let engine = Engine::in_memory();
    /// # engine.load_str("{process: order, nodes: {a: {type: start, next: b}, b: {type: end}}}")?;
    /// let first = engine.with_request_id("cart-17").start(Start::new("order"))?;
    /// let again = engine.with_request_id("cart-17").start(Start::new("order"))?;
    /// assert_eq!(first.id, again.id);
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    #[must_use]
    pub fn with_request_id(&self, id: impl AsRef<str>) -> Self {
        Self { request_id: Some(id.as_ref().into()), ..self.clone() }
    }

    /// For Tokenway's own pages: the instance that this handle's request id was answered with, whatever the command.
    #[doc(hidden)]
    pub fn earlier_instance(&self) -> Result<Option<Instance>> {
        let Some(id) = &self.request_id else { return Ok(None) };
        receipts::any_answer(&*self.runtime.store, &self.caller, id)
    }

    /// Runs a command unless it has been done before. `run` must commit the request's receipt.
    ///
    /// The JSON of `command` tells a repeat from another use of the id, so its shape is a released format.
    pub(super) fn idempotent<T: Answer>(
        &self,
        command: &impl Serialize,
        run: impl FnOnce(Option<&Request>) -> Result<T>,
    ) -> Result<T> {
        let Some(id) = &self.request_id else { return run(None) };
        let store = &*self.runtime.store;
        let request = Request::new(&self.caller, id, command, self.runtime.now())?;
        let _lock = self.runtime.locks.lock(request.id.clone());
        if let Some(answer) = request.earlier_answer(store)? {
            return Ok(answer);
        }
        match run(Some(&request)) {
            Ok(answer) => Ok(answer),
            // Another engine may have done it meanwhile, and that is then why it was refused here.
            Err(refusal) => request.earlier_answer(store)?.ok_or(refusal),
        }
    }
}
