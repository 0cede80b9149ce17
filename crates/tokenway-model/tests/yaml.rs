//! Encodings, anchors and merges do not change what a file says, and what is written reads back the same.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway_model::yaml::{self, Content, Node};
use tokenway_model::{FileLimits, Source, Span, compile};
use tokenway_script::Value;

const EVERYTHING: &str = include_str!("cases/everything.yaml");

fn parse(bytes: &[u8]) -> Node {
    let limits = FileLimits::default();
    let (tree, diagnostics) = yaml::parse(&Source::decode("test.yaml", bytes, &limits).unwrap(), &limits);
    assert!(diagnostics.is_empty(), "{}\n{}", diagnostics[0], String::from_utf8_lossy(bytes));
    tree.unwrap()
}

/// All that a tree says: the order of keys, and each scalar's text and value.
fn meaning(node: &Node) -> String {
    match &node.content {
        Content::Scalar(_) => format!("{:?}={}", node.as_text(), node.to_value().unwrap().to_json()),
        Content::List(items) => format!("[{}]", items.iter().map(meaning).collect::<String>()),
        Content::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{:?}:{},", key.as_key(), meaning(value)));
            format!("{{{}}}", entries.collect::<String>())
        }
    }
}

fn encodings(text: &str) -> Vec<Vec<u8>> {
    vec![
        text.into(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
        text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
    ]
}

#[test]
fn encodings_line_ends_and_markers_change_nothing() {
    let expected = meaning(&parse(EVERYTHING.as_bytes()));
    let marked = [("", ""), ("---\n", "...\n"), ("%YAML 1.2\n---\n", "---\n"), ("\n# 一丁 🎲\n", "")];
    for (before, after) in marked {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\n"), ("", "\r\n"), ("\u{feff}", "\r")] {
            for bytes in encodings(&format!("{mark}{before}{EVERYTHING}{after}").replace('\n', line_end)) {
                assert_eq!(meaning(&parse(&bytes)), expected);
            }
        }
    }
}

#[test]
fn what_cannot_be_decoded_is_placed() {
    let mut cut = encodings("\u{feff}a: 1\nb: 🎲").remove(1);
    cut.truncate(cut.len() - 2);
    for (bytes, place) in [(&b"process: p\r\nname: \xc7\xe0\xea\xe0\xe7"[..], (2, 7)), (&cut, (2, 4))] {
        let refusal = Source::decode("old.yaml", bytes, &FileLimits::default()).unwrap_err();
        assert_eq!((refusal.code.as_str(), (refusal.line, refusal.column)), ("encoding", place));
        assert!(refusal.message.contains("save it as UTF-8"));
    }
    let stray = Source::decode("nul.yaml", b"process: p\0\n", &FileLimits::default()).unwrap();
    assert_eq!(compile(&stray, &FileLimits::default()).diagnostics[0].code, "control_character");
}

#[test]
fn anchors_and_merges_are_as_if_written_out() {
    for (short, long) in [
        ("a: &x [1, &y two]\nb: *x\nc: *y", "a: [1, two]\nb: [1, two]\nc: two"),
        ("a: &x {p: 1, q: 2}\nb: {o: 0, <<: *x, q: 3}", "a: {p: 1, q: 2}\nb: {o: 0, p: 1, q: 3}"),
        ("- &x {p: 1}\n- &y {p: 2, q: 2}\n- <<: [*x, *y]", "[{p: 1}, {p: 2, q: 2}, {p: 1, q: 2}]"),
        ("- &x {p: 1}\n- &y {<<: *x, q: 2}\n- <<: *y", "[{p: 1}, {p: 1, q: 2}, {p: 1, q: 2}]"),
        ("[&x 1, *x, &x 2, *x]", "[1, 1, 2, 2]"),
        ("&k a: &e\nb: {*k : *e}", "a:\nb: {a: }"),
    ] {
        assert_eq!(meaning(&parse(short.as_bytes())), meaning(&parse(long.as_bytes())), "{short}");
    }
}

#[test]
fn scalars_become_values() {
    let text = r#"[007,1.10,no,2026-01-05,1e3,.5,+5,-0.50,0x1F,1_000,12:30,~,True,"1",!!str 2,"a !b \ufdd0"]"#;
    let json =
        r#"["007",1.10,"no","2026-01-05",1000.0,0.5,5,-0.50,31,"1_000","12:30",null,true,"1","2","a !b \ufdd0"]"#;
    assert_eq!(parse(text.as_bytes()).to_value().unwrap().to_json(), Value::from_json(json).unwrap().to_json());
}

#[test]
fn writing_is_readable() {
    let text = "\
process: p
variables: { exact: 12345678901234567.89, code: '007', none: null }
nodes:
  add:
    script: |
      a = 1;

      b = 2;
    next:
      - { to: e, when: '!ok' }
      - e
";
    assert_eq!(yaml::write(&parse(text.as_bytes())), text);
}

fn random_text(random: &mut ChaCha8Rng) -> String {
    const PIECES: [&str; 46] = [
        "a", "я", "🎲", " ", "  ", "\n", "\n\n", "\t", "\r", ":", ": ", "#", " #", "-", "- ", "?", "!", "&", "*", "|",
        ">", "'", "\"", "\\", "%", "@", "`", ",", "[", "]", "{", "}", "(", ")", "${x}", "<<", "---", "...", "null",
        "true", "1", ".5", "\0", "\u{85}", "\u{2028}", "\u{feff}",
    ];
    let text: String = (0..random.random_range(0..5)).map(|_| *PIECES.choose(random).unwrap()).collect();
    if random.random_ratio(1, 100) { text.repeat(600) } else { text }
}

fn random_tree(random: &mut ChaCha8Rng, depth: u32) -> Node {
    let (span, length) = (Span::default(), random.random_range(0..4));
    match random.random_range(0..if depth == 0 { 3 } else { 7 }) {
        0 => Node::plain(
            *["", "null", "true", "-7", "1.10", "12345678901234567.89", "007"].choose(random).unwrap(),
            span,
        ),
        1 | 2 => Node::text(random_text(random), span),
        3 | 4 => Node::list((0..length).map(|_| random_tree(random, depth - 1)).collect(), span),
        _ => {
            let keys: std::collections::BTreeSet<_> = (0..length).map(|_| random_text(random)).collect();
            Node::map(
                keys.into_iter().map(|key| (Node::text(key, span), random_tree(random, depth - 1))).collect(),
                span,
            )
        }
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for tree in [parse(EVERYTHING.as_bytes())].into_iter().chain((0..5000).map(|_| random_tree(&mut random, 3))) {
        let written = yaml::write(&tree);
        assert_eq!(meaning(&parse(written.as_bytes())), meaning(&tree), "{written}");
    }
}
