//! Refusals, as pages.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use tokenway::{Error, ErrorCode};

use super::frame;
use super::parts::{sentence, with_query};

pub(crate) type PageResult<T = Response> = Result<T, PageError>;

pub(crate) enum PageError {
    Refused(Error),
    /// There is no session. Holds the page to return to.
    SignIn(String),
    /// The page is wanted under this address.
    Moved(String),
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let error = match self {
            Self::SignIn(next) if next == "/" => return Redirect::to("/sign-in").into_response(),
            Self::SignIn(next) => return Redirect::to(&with_query("/sign-in", "next", &next)).into_response(),
            Self::Moved(address) => return Redirect::to(&address).into_response(),
            Self::Refused(error) => error,
        };
        let title = match error.code() {
            ErrorCode::NotFound => "Not found",
            ErrorCode::Forbidden | ErrorCode::Unauthenticated => "Not allowed",
            ErrorCode::Conflict => "Things have moved on",
            ErrorCode::Limit => "Over a limit",
            ErrorCode::InvalidInput | ErrorCode::InvalidDefinition => "That was refused",
            _ => "Something went wrong",
        };
        let status = crate::status(&error);
        if status.is_server_error() {
            tracing::error!(%error, "a page failed");
        }
        let content = html! {
            h1 { (title) }
            p { (sentence(error.message())) }
            p.row {
                a.button.primary href="/" { "Go to my tasks" }
                @if error.code() == ErrorCode::Forbidden { a.button href="/sign-in" { "Sign in as someone else" } }
            }
        };
        (status, frame::bare(title, content)).into_response()
    }
}
