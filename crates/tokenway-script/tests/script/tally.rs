//! A tally never says "false" where the real list would say anything else.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway_script::{Code, Functions, Setting, Tally, Timestamp, Value};

use crate::setting;

const FUNCTIONS: &str = "
    fn say(votes, answer, n) { votes.filter(|vote| vote == answer).len() >= n }
    fn popped(lists) { if lists[0] == () { return false } lists[0].pop(); lists[0].len() == 0 }
    fn counts(votes) { let seen = 0; votes.filter(|vote| { seen += 1; vote != () }); seen > 5 }
";

/// These are answered from the tally whenever they are false.
const TALLIED: &str = "
    votes.len() < 40 || votes.len < 40 || len(votes) < 40 || votes.is_empty()
    votes[3] == 2 && votes[-1] != ()
    say(votes, 1, 5) || say(votes, 2, 7)
    votes.filter(|vote| vote != ()).len() > voters.len() / 2
    votes.filter(|vote| vote in voters).len() > 20
    votes.some(|vote| vote != () && vote > most)
    votes.all(|vote| vote != ())
    votes.contains(3) && 0 in votes
    votes.filter(|vote| vote != ()).map(|vote| vote * 2).sum() > 50
    !votes.filter(|vote| vote != ()).all(|vote| vote < 3)
    votes.map(|vote| vote ?? 0).sum() > 30
";

const OTHERS: &str = r#"
    votes.reduce(|sum, vote| sum + (vote ?? 0), 0) > 30
    votes.some(|vote| vote > 2)
    votes.some(|vote, index| vote == index)
    votes.filter(|vote| vote != ())[0] == 1
    votes.filter(|vote| vote != ()).map(|vote| vote * 0.25).sum() > 5
    votes.some(|vote| vote != () && now() > "2026-01-05T09:00:20Z")
    votes.some(|vote| vote == step)
    votes.filter(|vote| 1).len() > 100
    votes.contains("1")
    `${votes}`.contains("3") || ("" + votes).contains("2")
    [votes].to_string().contains("3")
    type_of(votes) == "array"
    votes == voters
    votes[40] == 1
    counts(votes)
    popped(votes.map(|vote| [vote]))
    votes.len()
"#;

/// Sets 40 items in a random order. Gives how often the condition was false without the tally knowing.
fn misses(source: &str, seed: u64) -> usize {
    let (condition, problems) = Code::expression(source, &Functions::compile(FUNCTIONS).0);
    assert_eq!(problems, [], "{source}");
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut votes = vec![Value::Null; 40];
    let mut open: Vec<usize> = (0..votes.len()).collect();
    let tally = Tally::new(&votes);
    let mut misses = 0;
    for step in 0..40 {
        let place = open.swap_remove(random.random_range(0..open.len()));
        votes[place] = random.random_range(0..4_i64).into();
        tally.set(place, votes[place].clone());
        let read = |name: &str| match name {
            "votes" => Some(votes.clone().into()),
            "voters" => Some((0..40).collect()),
            "most" => Some((3 - step / 15).into()),
            _ => Some(step.into()),
        };
        let now = Timestamp::from_unix_micros(setting().now.unix_micros() + step * 1_000_000);
        let setting = Setting { now, ..setting() };
        let real = condition.test(&setting, &read);
        if tally.is_false(&condition, &setting, Some("votes"), &read) {
            assert_eq!(real, Ok(false), "{source} with {votes:?}");
        } else if real == Ok(false) {
            misses += 1;
        }
    }
    misses
}

#[test]
fn a_tally_agrees_with_the_real_list() {
    let lines = |table: &'static str| table.lines().map(str::trim).filter(|line| !line.is_empty());
    for seed in 0..10 {
        for source in lines(TALLIED) {
            assert_eq!(misses(source, seed), 0, "{source}");
        }
        for source in lines(OTHERS) {
            misses(source, seed);
        }
    }
}
