//! Request ids: a command's answer is stored with the command, so that repeating it is safe.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Engine;
use crate::store::{Receipt, Written, digest, internal, to_json};
use crate::{Error, ErrorCode, Result, Timestamp};

/// A command that has a request id.
pub(super) struct Request {
    id: String,
    at: Timestamp,
    fingerprint: String,
}

/// What to store with a command, if it has a request id.
pub(super) fn receipt(request: Option<&Request>, answer: &impl Serialize) -> Result<Option<Receipt>> {
    let Some(Request { id, at, fingerprint }) = request else { return Ok(None) };
    Ok(Some(Receipt { request: id.clone(), at: *at, fingerprint: fingerprint.clone(), answer: to_json(answer)? }))
}

impl Engine {
    /// A handle for one command that is safe to repeat, for instance after a `storage` error or a crash has left
    /// its outcome unknown.
    ///
    /// The id is stored in the command's own transaction. Repeating the command with it changes nothing and gives
    /// the first answer again; another command with it is a `conflict`. A refused command does not use it up. Ids
    /// are each caller's own, and are kept until their instance is purged; those without one, until a purge reaches
    /// their time.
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

    /// Runs a command unless it has been done before. `run` must commit the request's receipt.
    pub(super) fn once<T: DeserializeOwned>(
        &self,
        command: &impl Serialize,
        run: impl FnOnce(Option<&Request>) -> Result<T>,
    ) -> Result<T> {
        let Some(id) = &self.request_id else { return run(None) };
        let id = digest(&to_json(&(&self.caller.user, id))?);
        let request =
            Request { id, at: self.now(), fingerprint: digest(&to_json(&(self.caller.privileged, command))?) };
        let _turn = self.shared.turns.take(request.id.clone());
        if let Some(answer) = self.earlier_answer(&request)? {
            return Ok(answer);
        }
        // Another engine may have done it meanwhile, and that is then why it was refused here.
        run(Some(&request)).or_else(|refusal| self.earlier_answer(&request)?.ok_or(refusal))
    }

    /// Stores the answer after the fact, for a command of several transactions that are each safe to run again.
    pub(super) fn remember<T: Serialize>(&self, request: Option<&Request>, answer: T) -> Result<T> {
        match receipt(request, &answer)?.map(|receipt| self.shared.store.post(Vec::new(), Some(receipt))).transpose()? {
            Some(Written::Repeated) => Err(repeated()),
            _ => Ok(answer),
        }
    }

    /// Replaces the answer that was committed, when deliveries have changed it since. The command is done by now,
    /// so a failure is no refusal.
    pub(super) fn amend<T: Serialize>(&self, request: Option<&Request>, answer: T) -> T {
        if let Some(request) = request
            && let Err(error) = to_json(&answer).and_then(|json| self.shared.store.amend_receipt(&request.id, json))
        {
            tracing::warn!(%error, "a repeat of this request will get the answer from before its deliveries");
        }
        answer
    }

    fn earlier_answer<T: DeserializeOwned>(&self, request: &Request) -> Result<Option<T>> {
        let Some(receipt) = self.shared.store.receipt(&request.id)? else { return Ok(None) };
        if receipt.fingerprint != request.fingerprint {
            return Err(repeated());
        }
        serde_json::from_str(&receipt.answer).map(Some).map_err(internal)
    }
}

pub(super) fn repeated() -> Error {
    Error::new(ErrorCode::Conflict, "the request id has already been used for another command")
}
