//! Encodings, anchors and merges do not change what a file says, and what is written reads back the same.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway_model::yaml::{self, Content, Node};
use tokenway_model::{DirectoryFile, FileLimits, Source, Span, compile, compile_stored};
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

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn encodings(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{text}");
    [text.into(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into()]
}

#[test]
fn encodings_line_ends_and_markers_change_nothing() {
    let expected = meaning(&parse(EVERYTHING.as_bytes()));
    let marked = [("", ""), ("---\n", "...\n"), ("%YAML 1.2\n---\n", "---\n"), ("\n# 一丁 🎲\n", "")];
    for (before, after) in marked {
        for line_end in ["\n", "\r\n", "\r"] {
            for bytes in encodings(&format!("{before}{EVERYTHING}{after}").replace('\n', line_end)) {
                assert_eq!(meaning(&parse(&bytes)), expected);
            }
        }
    }
}

#[test]
fn what_cannot_be_decoded_is_placed() {
    let mut cut = utf16("\u{feff}a: 1\nb: 🎲", u16::to_le_bytes);
    cut.truncate(cut.len() - 2);
    let unmarked = utf16("a: 1", u16::to_le_bytes);
    let utf32: Vec<u8> = "\u{feff}a: 1".chars().map(u32::from).flat_map(u32::to_le_bytes).collect();
    let legacy = b"process: p\r\nname: \xc7\xe0\xea\xe0\xe7".to_vec();
    for (bytes, place) in [(&legacy, (2, 7)), (&cut, (2, 4)), (&unmarked, (1, 2)), (&utf32, (1, 1))] {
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
variables:
  exact: 12345678901234567.89
  price: 19.90
  code: '007'
  none: null
nodes:
  add:
    script: |
      a = 1;

      b = 2;
    next:
    - to: e
      when: '!ok'
    - e
";
    assert_eq!(yaml::write(&parse(text.as_bytes())), text);
}

fn random_text(random: &mut ChaCha8Rng) -> String {
    const PIECES: [&str; 48] = [
        "a", "я", "🎲", " ", "  ", "\n", "\n\n", "\t", "\r", ":", ": ", "#", " #", "-", "- ", "?", "!", "&", "*", "|",
        ">", "'", "\"", "\\", "%", "@", "`", ",", "[", "]", "{", "}", "(", ")", "${x}", "<<", "---", "...", "null",
        "true", "1e999", "0x", "1", ".5", "\0", "\u{85}", "\u{2028}", "\u{feff}",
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
        let stored = yaml::write_stored(&tree);
        assert_eq!(meaning(&parse(stored.as_bytes())), meaning(&tree), "{stored}");
        assert!(serde_yaml::from_str::<serde::de::IgnoredAny>(&written).is_ok(), "{written}");
    }
}

#[test]
fn escaped_emoji_are_read_as_in_json() {
    let json = r#"{"\ud83c\udfb2": ["a\uD83C\uDFB2\ud83d\ude00 !b", "\\ud83c\\udfb2", "\\\ud83c\udfb2\u00e9"]}"#;
    assert_eq!(parse(json.as_bytes()).to_value().unwrap(), Value::from_json(json).unwrap());
    let unescaped = parse(br"[\ud83c\udfb2, '\ud83c\udfb2']").to_value().unwrap();
    assert_eq!(unescaped, Value::from([r"\ud83c\udfb2"; 2]));
}

#[test]
fn serde_yaml_keeps_every_digit_and_code() {
    let text = "base: &b { price: 19.90, 007: 007, no: no }\nmore: { <<: *b, long: 0.1234567890123456789012345678 }\n\
                rest: [~, '', True, 1e3, '1', 79228162514264337593543950335, 2026-01-05]\n---\n";
    let read = yaml::read_standard(&Source::new("", text), &FileLimits::default()).unwrap();
    assert_eq!(meaning(&read), meaning(&parse(text.as_bytes())));
    let more = read.get("more").unwrap().to_value().unwrap().to_json();
    assert_eq!(more, r#"{"007":"007","long":0.1234567890123456789012345678,"no":"no","price":19.90}"#);
}

#[test]
fn data_that_is_doubtful_or_too_large_is_refused_with_its_place() {
    let bomb: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for (text, code, line) in [
        ("a: 1\nb: 2\na: 3".to_owned(), "duplicate_key", 3),
        ("a: 1\nb: !urgent".to_owned(), "yaml_syntax", 2),
        ("a: 1\nb: !!set {x, y}".to_owned(), "unsupported_tag", 2),
        ("a: { name: Petrov, Boris }".to_owned(), "needs_quotes", 1),
        ("a: 1\nb: [anna,\u{a0}boris]".to_owned(), "special_space", 2),
        ("a:\n  -\u{a0}anna".to_owned(), "special_space", 2),
        ("a:\n  b:\u{a0}1".to_owned(), "special_space", 2),
        ("a: { b:\u{a0}1 }".to_owned(), "special_space", 1),
        ("a:\n\u{a0}\u{a0}b: 1".to_owned(), "special_space", 2),
        ("a: &a [*a]".to_owned(), "alias_loop", 1),
        ("[".repeat(100_000), "nesting_too_deep", 1),
        (format!("a0: &a0 x\n{bomb}"), "file_too_large", 22),
    ] {
        let found = yaml::read_standard(&Source::new("", &text), &FileLimits::default()).unwrap_err();
        assert_eq!((found[0].code.as_str(), found[0].line), (code, line), "{}", found[0]);
    }
}

#[test]
fn a_directory_may_be_written_as_freely_as_a_process() {
    let read = |text: &str| DirectoryFile::read(&Source::new("", text));
    assert_eq!(read("groups: { a: 007, b: [no, 1.10] }").unwrap().groups["b"], ["no", "1.10"]);
    assert_eq!(read("users: { boris: !boss }").unwrap().users["boris"], "!boss".into());
    assert_eq!(read("users: { b: Chef:\u{a0}Boris\u{a0}P. }").unwrap().users["b"], "Chef:\u{a0}Boris\u{a0}P.".into());
    assert_eq!(read("groups: { a: [anna,\u{a0}boris] }").unwrap_err()[0].code, "special_space");
    // serde_yaml would take the last alias for `c`.
    assert_eq!(read("groups: { g: [&x a, &x b, &y c], h: *x }").unwrap().groups["h"], ["b"]);
    let problem = read("groups:\n  a: [anna]\nuser: {}").unwrap_err().remove(0);
    assert_eq!((problem.code.as_str(), problem.line), ("unknown_key", 3));
}

#[test]
fn a_stored_source_is_refused_only_if_it_cannot_run() {
    let nodes = "nodes: { s: { type: start, next: e }, e: { type: end } }";
    let tagged: String = (0..200).map(|number| format!("  v{number}: !!set {{a, b}}\n")).collect();
    let source = Source::new("", format!("process: p\nvariables:\n{tagged}{nodes}"));
    assert!(compile(&source, &FileLimits::default()).has_errors());
    assert_eq!(compile_stored(&source).unwrap().top.variables[199].1, Value::from("!!set {a, b}"));

    for (text, code) in [
        (format!("process: p\nfrom_the_future: 1\n{nodes}"), "unknown_key"),
        (format!("process: p\n{}", nodes.replace("next: e", "next: x")), "unknown_node"),
        ("process: [".to_owned(), "yaml_syntax"),
    ] {
        let problems = compile_stored(&Source::new("", text)).unwrap_err();
        assert!(problems.iter().any(|problem| problem.code == code), "{problems:?}");
    }
}
