//! Who a window of the demo is. All windows share the browser's cookie, so each names its person in its address.

use std::collections::HashMap;

use axum::http::request::Parts;
use axum::http::{Method, header};
use parking_lot::Mutex;
use tokenway::Engine;

use crate::pages::parts::{query, with_query, without_query};

/// Names the person in an address.
const AS: &str = "as";
/// In an address, keeps the other people's tasks off an instance's page.
const ALONE: &str = "alone";

/// One session for each person, which all their windows share.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, String>>);

impl Sessions {
    pub(in crate::pages) fn token_of(&self, operator: &Engine, user: &str) -> tokenway::Result<String> {
        let mut tokens = self.0.lock();
        if let Some(token) = tokens.get(user)
            && operator.resume_session(token).is_ok()
        {
            return Ok(token.clone());
        }
        let token = operator.open_session(user)?;
        tokens.insert(user.to_owned(), token.clone());
        Ok(token)
    }
}

#[derive(Debug, Clone, Default)]
pub(in crate::pages) struct Window {
    pub user: Option<String>,
    pub is_alone: bool,
}

impl Window {
    /// From the request's address or, as links name nobody, from that of the page which it came from.
    pub fn of(request: &Parts) -> Self {
        let own = request.uri.to_string();
        let referrer = request.headers.get(header::REFERER).and_then(|value| value.to_str().ok());
        let address = if query(&own, AS).is_some() { &own } else { referrer.unwrap_or_default() };
        Self { user: query(address, AS), is_alone: query(address, ALONE).is_some() }
    }

    /// The address of the same page for this person.
    pub fn address_for(&self, address: &str, user: &str) -> String {
        let address = with_query(&without_query(address, ALONE), AS, user);
        if self.is_alone { with_query(&address, ALONE, "1") } else { address }
    }
}

/// Whether a browser is opening a page whose address does not yet say who the window is.
pub(in crate::pages) fn lacks_a_person(request: &Parts) -> bool {
    let is_navigation = request.headers.get("sec-fetch-mode").is_some_and(|mode| mode == "navigate");
    request.method == Method::GET && is_navigation && query(&request.uri.to_string(), AS).is_none()
}
