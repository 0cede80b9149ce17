//! `tick`, `message` and `signal`: what happens to instances from outside.

use std::process::ExitCode;

use tokenway::{Delivery, Period};

use super::Outcome;
use crate::Context;
use crate::output::{counted, inline};
use crate::values::ValueFlags;
use crate::views::when;

pub fn tick(context: &Context) -> Outcome {
    let tick = context.open()?.engine.tick()?;
    context.out.answer(&tick, || {
        let next = tick.next_due.map(|due| format!("The next is due {}.", when(due, context.time())));
        let fired = counted(tick.fired.try_into().unwrap_or(usize::MAX), "timer");
        format!("Fired {fired}. {}", next.as_deref().unwrap_or("No timer is waiting."))
    });
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Message {
    /// The message's name
    name: String,
    /// Which receiver it is for, such as an order number
    #[arg(long)]
    key: Option<String>,
    /// How long it waits if there is no receiver yet [default: 1h]
    #[arg(long, value_name = "DURATION")]
    ttl: Option<Period>,
    #[command(flatten)]
    values: ValueFlags,
}

pub fn message(context: &Context, Message { name, key, ttl, values }: Message) -> Outcome {
    let (given, engine) = (values.for_variables()?, context.open()?.engine);
    let mut request = tokenway::Message::new(&name).values(values.with_files(given, context, &engine)?);
    if let Some(key) = &key {
        request = request.key(key);
    }
    if let Some(ttl) = &ttl {
        request = request.ttl(context.duration(ttl));
    }
    let delivery = engine.message(request)?;
    let key = key.map_or("no key".to_owned(), |key| format!("the key `{key}`"));
    sent(context, &format!("the message `{name}` with {key}"), &delivery)
}

#[derive(clap::Args)]
pub struct Signal {
    /// The signal's name
    name: String,
    #[command(flatten)]
    values: ValueFlags,
}

pub fn signal(context: &Context, Signal { name, values }: Signal) -> Outcome {
    let (given, engine) = (values.for_variables()?, context.open()?.engine);
    let request = tokenway::Signal::new(&name).values(values.with_files(given, context, &engine)?);
    sent(context, &format!("the signal `{name}`"), &engine.signal(request)?)
}

fn sent(context: &Context, what: &str, delivery: &Delivery) -> Outcome {
    let what = inline(what);
    context.out.answer(delivery, || match delivery.delivered {
        0 if delivery.buffered => format!("Nothing waits for {what} yet. It is kept for its time to live."),
        0 => format!("Nothing waits for {what}, so it is dropped."),
        count => format!("Delivered {what} to {}.", counted(count.try_into().unwrap_or(usize::MAX), "receiver")),
    });
    Ok(ExitCode::SUCCESS)
}
