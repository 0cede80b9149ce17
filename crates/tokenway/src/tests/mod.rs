//! Tests that reach inside the engine, to make its store fail or to replace its clock.

#[cfg(feature = "accounts")]
mod account_races;
#[cfg(feature = "sqlite")]
mod failing_database;
mod layers;
mod simulation;
