//! Changes to an account that come between any two store accesses of another command.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::store::memory::{Link, Memory};
use crate::*;

/// Runs `rival` once, before the access at which the countdown reaches zero.
struct Interruption {
    countdown: AtomicI64,
    rival: Box<dyn Fn() + Send + Sync>,
}

impl Link for Interruption {
    fn before_access(&self) -> Result<()> {
        if self.countdown.fetch_sub(1, Ordering::Relaxed) == 0 {
            (self.rival)();
        }
        Ok(())
    }

    fn after_write(&self) -> Result<()> {
        Ok(())
    }
}

/// Runs `command` once for each of its accesses, with `rival` coming just before it. `check` gets the operator.
fn at_each_point<T>(
    set_up: impl Fn(&Engine),
    command: impl Fn(&Engine) -> T,
    rival: fn(&Engine),
    check: impl Fn(&Engine, T),
) {
    for point in 0.. {
        let memory = Memory::default();
        let never = Interruption { countdown: (-1).into(), rival: Box::new(|| {}) };
        let operator = Engine::builder().on(Box::new(memory.shared(Arc::new(never))));
        set_up(&operator);
        let other = operator.clone();
        let link = Arc::new(Interruption { countdown: point.into(), rival: Box::new(move || rival(&other)) });
        let outcome = command(&Engine::builder().on(Box::new(memory.shared(link.clone()))));
        if link.countdown.load(Ordering::Relaxed) >= 0 {
            assert!(point > 1, "the command made only {point} accesses");
            return;
        }
        check(&operator, outcome);
    }
}

fn add_anna(engine: &Engine) {
    engine.add_account(NewAccount::new("anna").password("old")).unwrap();
}

fn reset(engine: &Engine) {
    engine.set_password("anna", "reset").unwrap();
}

#[test]
fn no_session_of_the_old_password_outlives_a_reset() {
    let check = |operator: &Engine, token: Result<String>| {
        let resumed = token.and_then(|token| operator.resume_session(&token));
        assert_eq!(resumed.unwrap_err().code(), ErrorCode::Unauthenticated);
    };
    at_each_point(add_anna, |engine| engine.sign_in("anna", "old"), reset, check);
}

#[test]
fn the_old_password_cannot_undo_a_reset() {
    let check = |operator: &Engine, _| assert!(operator.sign_in("anna", "reset").is_ok());
    at_each_point(add_anna, |engine| engine.change_password("anna", "old", "mine"), reset, check);
}

#[test]
fn setting_a_password_does_not_bring_a_removed_account_back() {
    let remove = |engine: &Engine| drop(engine.remove_account("anna").unwrap());
    let check = |operator: &Engine, _| assert_eq!(operator.accounts().unwrap(), []);
    at_each_point(add_anna, |engine| engine.set_password("anna", "new"), remove, check);
}

#[test]
fn two_admins_who_remove_themselves_leave_one() {
    let add_admins = |engine: &Engine| {
        for name in ["anna", "boris"] {
            engine.add_account(NewAccount::new(name).kind(AccountKind::Admin)).unwrap();
        }
    };
    let anna_leaves = |engine: &Engine| engine.as_account("anna")?.remove_account("anna");
    let boris_leaves = |engine: &Engine| drop(engine.as_account("boris").unwrap().remove_account("boris"));
    let check = |operator: &Engine, _| {
        let [left] = &operator.accounts().unwrap()[..] else { panic!("not one admin is left") };
        let refusal = operator.as_account(&left.name).unwrap().remove_account(&left.name).unwrap_err();
        assert_eq!(refusal.code(), ErrorCode::Conflict);
        operator.remove_account(&left.name).unwrap();
    };
    at_each_point(add_admins, anna_leaves, boris_leaves, check);
}
