//! The HTTP API of the real program. Every answer is also checked against the OpenAPI description.

mod callers;
#[cfg(unix)]
mod limits;
mod requests;
mod schema;
mod secrets;
mod server;
mod workers;
