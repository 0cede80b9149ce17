//! The bundled games, played command by command.

use serde_json::json;

use crate::{Cli, bundled};

#[test]
fn blotto_is_played_to_its_end() {
    let files = Cli::empty().0.with("blotto.yaml", &bundled("processes/blotto.yaml"));
    let cli = Cli(files.with("people.yaml", &bundled("seeds/directory.yaml")));
    cli.json("directory load people.yaml");
    cli.json("deploy blotto.yaml");
    cli.json("--as host start blotto --set rounds=2 --set player1=anna --set player2=boris");
    let game = cli.play(|node| match node {
        "raise_armies" => r#"{"soldiers":6}"#,
        "move1" => r#"{"field1":2,"field2":2,"field3":2}"#,
        "move2" => r#"{"field1":1,"field2":1,"field3":4}"#,
        _ => "{}",
    });
    assert_eq!(game["status"], "completed");
    assert_eq!((&game["variables"]["winner"], &game["variables"]["score1"]), (&json!("anna"), &json!(4)));
}

#[test]
fn greed_is_played_to_its_end() {
    let cli = Cli(Cli::empty().0.with("greed.yaml", &bundled("processes/greed.yaml")));
    cli.json("start greed.yaml --set players=ann,bob --seed 7");
    let game = cli.play(|node| if node == "decide" { r#"{"again":false}"# } else { "{}" });
    assert_eq!(game["status"], "completed");
    let winner = usize::from(game["variables"]["winner"] == "bob");
    assert!(game["variables"]["totals"][winner].as_i64().unwrap() >= 3000, "{game}");
}
