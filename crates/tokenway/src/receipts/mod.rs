//! Request ids: a command's answer is stored with the command, so that repeating it is safe.

mod answers;

use serde::Serialize;
use tokenway_core::{Actor, Error, ErrorCode};
use tokenway_script::Timestamp;

pub(crate) use answers::Answer;
#[cfg(feature = "accounts")]
pub(crate) use answers::stored_as;

use crate::errors::Result;
use crate::store::{Receipt, ReceiptStore, Written, digest, to_json};

/// A command that has a request id. Its digests are stored, so what goes into them is a released format.
pub(crate) struct Request {
    pub id: String,
    at: Timestamp,
    fingerprint: String,
}

impl Request {
    pub fn new(caller: &Actor, id: &str, command: &impl Serialize, at: Timestamp) -> Result<Self> {
        let id = stored_id(caller, id)?;
        let fingerprint = digest(&match &caller.reason {
            Some(reason) => to_json(&(caller.privileged, command, reason))?,
            None => to_json(&(caller.privileged, command))?,
        });
        Ok(Self { id, at, fingerprint })
    }

    /// The answer that it got, if it has been done.
    pub fn earlier_answer<T: Answer>(&self, store: &dyn ReceiptStore) -> Result<Option<T>> {
        let Some(receipt) = store.receipt(&self.id)? else { return Ok(None) };
        if receipt.fingerprint != self.fingerprint {
            return Err(id_in_use());
        }
        answers::read(&receipt.answer).map(Some)
    }
}

fn stored_id(caller: &Actor, id: &str) -> Result<String> {
    Ok(digest(&to_json(&(&caller.user, id))?))
}

/// The answer under a caller's request id, without asking whether it was for the same command.
pub(crate) fn any_answer<T: Answer>(store: &dyn ReceiptStore, caller: &Actor, id: &str) -> Result<Option<T>> {
    store.receipt(&stored_id(caller, id)?)?.map(|receipt| answers::read(&receipt.answer)).transpose()
}

/// What to store with a command, if it has a request id.
pub(crate) fn receipt(request: Option<&Request>, answer: &impl Answer) -> Result<Option<Receipt>> {
    let Some(Request { id, at, fingerprint }) = request else { return Ok(None) };
    let answer = answers::write(answer)?;
    Ok(Some(Receipt { request: id.clone(), at: *at, fingerprint: fingerprint.clone(), answer }))
}

/// Stores the answer after the fact, for a command of several transactions that are each safe to run again.
pub(crate) fn remember<T: Answer>(store: &dyn ReceiptStore, request: Option<&Request>, answer: T) -> Result<T> {
    if let Some(receipt) = receipt(request, &answer)?
        && store.add_receipt(receipt)? == Written::Repeated
    {
        return Err(id_in_use());
    }
    Ok(answer)
}

/// Replaces the answer that was committed, when deliveries have changed it since. The command is done by now, so a
/// failure is no refusal.
pub(crate) fn amend(store: &dyn ReceiptStore, request: Option<&Request>, answer: &impl Answer) {
    let Some(request) = request else { return };
    if let Err(error) = answers::write(answer).and_then(|json| store.amend_receipt(&request.id, json)) {
        tracing::warn!(%error, "a repeat of this request will get the answer from before its deliveries");
    }
}

pub(crate) fn id_in_use() -> Error {
    Error::new(ErrorCode::Conflict, "the request id has already been used for another command")
}
