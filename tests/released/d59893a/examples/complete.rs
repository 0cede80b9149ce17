//! Completes a user task, after one refusal by its form: `cargo run --example complete`.

use tokenway::{Complete, Engine, Roster, Start, TaskQuery};

fn main() -> tokenway::Result<()> {
    let engine = Engine::builder().directory(Roster::new().group("managers", ["boris"])).in_memory();
    engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/examples/approval.yaml"))?;
    engine.start(Start::new("approval").set("amount", 700))?;

    let boris = engine.as_user("boris");
    let task = &boris.tasks(TaskQuery::new())?[0];
    println!("boris is asked: {}", task.name);

    let rejection = Complete::new(task.id).set("approved", false);
    let refusal = boris.complete(rejection.clone()).expect_err("a rejection needs a reason");
    for problem in refusal.fields() {
        println!("refused: {} {}", problem.field, problem.message);
    }

    let instance = boris.complete(rejection.set("reason", "There is no receipt"))?;
    println!("the instance is {}", instance.status);
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
