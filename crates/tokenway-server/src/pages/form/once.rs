//! Forms that are safe to send twice: each has a nonce, which becomes its command's request id.

use maud::{Markup, html};
use tokenway::Engine;

use crate::pages::Posted;

pub(crate) const NONCE: &str = "form-nonce";

/// The hidden input for a form whose command must happen once.
pub(crate) fn field() -> Markup {
    field_with(&new_nonce())
}

/// The handle for a posted form's one command. If that was done before, it gives the first answer again.
pub(crate) fn engine(posted: &Posted) -> Engine {
    with_nonce(&posted.visitor.engine, posted.get(NONCE))
}

pub(super) fn new_nonce() -> String {
    uuid::Uuid::now_v7().to_string()
}

pub(super) fn field_with(nonce: &str) -> Markup {
    html! { input type="hidden" name=(NONCE) value=(nonce); }
}

pub(crate) fn with_nonce(engine: &Engine, nonce: Option<&str>) -> Engine {
    match nonce {
        Some(nonce) if !nonce.is_empty() => engine.with_request_id(format!("form {nonce}")),
        _ => engine.clone(),
    }
}
