//! Loads a process file and starts an instance: `cargo run --example start`.

use tokenway::{Engine, Start};

fn main() -> tokenway::Result<()> {
    let engine = Engine::in_memory();
    let loaded = engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/examples/approval.yaml"))?;
    for warning in &loaded.warnings {
        println!("{warning}");
    }

    let instance = engine.start(Start::new("approval").key("expense-17").set("amount", 700))?;
    println!("{} {} is {}, with amount {}", instance.name, instance.id, instance.status, instance.variables["amount"]);
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
