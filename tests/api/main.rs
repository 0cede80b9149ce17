//! The HTTP API of the real program. Every answer is also checked against the OpenAPI description.

mod callers;
mod feed;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod mail;
mod requests;
mod schema;
mod secrets;
mod server;
#[cfg(unix)]
mod webhooks;
mod workers;
