//! Scripts that never end, or grow without end, are stopped; large but honest ones are not.
//!
//! They run on a stack of 2 MiB, the least that a thread usually has.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokenway_script::{Code, Dice, Fault, Functions, RandomSource, ScriptLimits, Setting, Timestamp, Value};

/// Each script comes after a word of the message that must stop it.
const RUNAWAYS: &str = r#"
    operations: loop {}
    operations: loop { try { loop {} } catch {} }
    operations: for i in 0..9223372036854775807 {}
    operations: for i in range(0.0, 1000000.0, 0.0000000001) {}
    operations: [2, 1].sort(|a, b| { loop {} })
    calls: fn f(n) { f(n + 1) } try { f(0) } catch {}
    calls: fn f(n) { [n].map(|m| f(m)) } f(0)
    calls: fn f() { [2, 1].sort(|a, b| f()) } f()
    calls: fn f(n) { -(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(-(f(n))))))))))))))))))))))))))))))) } f(0)
    calls: let f = |g| g.call(g); f.call(f)
    memory: let s = "x"; loop { s += s }
    memory: let s = "x"; loop { s = `${s}${s}${s}${s}${s}${s}${s}${s}` }
    memory: let s = "xx"; loop { s.replace("x", s) }
    memory: let s = "xx"; loop { s.replace('x', s) }
    memory: let s = ""; s.pad(9223372036854775807, "ab")
    memory: let s = ""; s.pad(9000000000, 'é')
    memory: let s = ""; s.pad(20000000, 'x'); s.split("")
    memory: let s = ""; s.pad(20000000, 'x'); s.to_chars()
    memory: let s = ""; s.pad(10000000, 'x'); let a = []; a.pad(1000, 0); for i in 0..1000 { a[i] = s + i }
    memory: let s = ""; s.pad(20000000, 'x'); s.sub_string(1)
    memory: let s = ""; s.pad(20000000, 'x'); for c in s.chars {}
    memory: let a = [0]; loop { a += a }
    memory: let a = [0]; loop { a = [a, a, a, a, a, a, a, a] }
    memory: let m = #{}; loop { m = #{a: m, b: m, c: m} }
    memory: let a = []; a.pad(9223372036854775807, 0)
    memory: let a = []; a.pad(100000, 0); let b = []; b.pad(100000, a)
    memory: let a = []; a.pad(100000, 0); a.map(|n| x + [n]).len(); let b = a; a.map(|n| b)
    memory: let a = [0]; loop { a = a + a }
    memory: let s = "x"; loop { s = s + s }
    memory: fn f(a) { f(a) } let a = []; a.pad(200000, 0); f(a)
    memory: let a = []; a.pad(100000, 0); let b = []; loop { b.push(a) }
    memory: let a = []; a.pad(100000, 0); let b = []; a.for_each(|| b.push([0].map(|n| range(0, 100000, 1))))
    memory: let a = []; a.pad(100000, 0); let b = a; a.zip(b, |m, n| b)
    memory: fn f() { loop { this.push(this[0]) } } let a = [range(0, 100000, 1)]; a.f()
    memory: let a = []; a.pad(1500000, 0); let b = a; let c = a; let d = a; let e = a; let f = a; let g = a; let h = a; a.len()
    memory: range(0, 9223372036854775807, 2)
    larger: x = 0..9223372036854775807
    larger: x = (-9223372036854775807 - 1)..=9223372036854775807
    larger: x = ""; x.pad(5000000, 'x')
    larger: let s = ""; s.pad(1000000, 'x'); let a = []; a.pad(10000, s); x = a
    larger: let s = ""; s.pad(1000000, 'x'); let a = []; a.pad(10000, s); try { `${a}` } catch {}
    larger: let s = ""; s.pad(1000000, 'x'); let a = []; a.pad(10000, s); print(#{a: a})
    larger: let s = ""; s.pad(1000000, 'x'); let a = []; a.pad(10000, s); switch a { [1] => 1 }
    deeper: for i in 0..65 { x = [x] }
    deeper: let a = []; for i in 0..2000 { a = [a] } a.to_string()
    deeper: let a = [0]; loop { a = [[a.pop()]] }
    deeper: let m = #{}; loop { m = #{m: m} }
    deeper: let m = #{}; loop { m.m = m }
    deeper: let a = [0]; loop { a[0] = a }
    deeper: let a = [0]; loop { let b = []; b.push(a); a = b }
    deeper: let a = [0]; loop { let b = []; b.insert(0, a); a = b }
    deeper: let a = [0]; loop { let b = []; b.pad(1, a); a = b }
    deeper: let a = [0]; loop { a.set(0, a) }
    deeper: let a = [0]; loop { let b = [[]]; b[0].append(a); a = b }
    deeper: let a = [0]; loop { let b = [[]]; b[0] += a; a = b }
    deeper: let a = #{}; loop { let b = #{k: #{}}; b.k.mixin(a); a = b }
    deeper: let a = [0]; loop { a = [0].map(|n| a) }
    deeper: let a = [0]; a.pad(100000, 0); a.reduce(|inner, n| [inner])
    deeper: fn dig(n, a) { if n == 0 { this[0] = a } else { this[0].dig(n - 1, a) } } let a = [0]; let n = 0; loop { a.dig(n, a); n = n * 2 + 1 }
    closure: let f = || 1; loop { let g = f; f = || g.call() }
    closure: let f; f = || f
    closure: let a = []; let b = []; b.push(|| a); a = b
    closure: let a = [0]; a.pad(100000, 0); a.reduce(|inner, n| || inner)
    closure: let a = [0]; a.pad(100000, 0); a.reduce(|inner, n| [0].map(|m| || inner))
    closure: fn wrap(f, n) { if n == 0 { || f } else { wrap(wrap(f, n - 1), n - 1) } } wrap(0, 20)
"#;

/// Each handles far more than the limit on memory, but never holds it.
const THRIFTY: &str = r#"
    fn size(list) { list.len() } let a = range(0, 10000, 1); for i in 0..1000 { size(a) }
    let s = ""; for i in 0..20000 { s = s + "0123456789" }
    let a = range(0, 10000, 1); let m = #{}; for i in 0..1000 { m.copy = a }
    fn deep(s, n) { if n > 0 { deep(s, n - 1) } } let s = ""; s.pad(4000000, 'x'); deep(s, 40)
    let a = range(0, 1000, 1); for i in 0..500 { a.map(|n| "a text that is not very short").len() }
"#;

/// Few operations, each of them slow.
const SLOW: &str = r#"
    let s = ""; s.pad(10000000, 'x'); loop { s.to_upper() }
    let s = ""; s.pad(10000000, 'x'); let a = []; a.pad(100000, s + "a"); a.contains(s + "b")
    let s = ""; s.pad(10000000, 'x'); let a = []; a.pad(100000, s + "a"); a.sort()
    loop { exp(30.5); ln(12345.678); 1.000001 ** 123456.5 }
"#;

fn run(source: &str, limits: ScriptLimits) -> Result<Value, Fault> {
    let (code, problems) = Code::script(source, &Functions::default());
    assert_eq!(problems, [], "{source}");
    let setting = Setting::new(Timestamp::from_unix_micros(0), limits);
    let writes = code.run(&setting, &|_| Some(Value::from([0; 0])), &mut Dice::from_seed(0), None)?;
    Ok(writes.into_iter().map(|(_, value)| value).collect())
}

fn assert_stopped(source: &str, limits: ScriptLimits, word: &str) {
    match run(source, limits) {
        Err(Fault::Limit(message)) if message.contains(word) => {}
        other => panic!("{source}\nexpected a limit with `{word}`, found {:?}", other.map(|_| "no fault")),
    }
}

fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty())
}

#[test]
fn limits_stop_runaways_and_nothing_else() {
    let all = || {
        // With the clock out of the way, the limit that is reached does not depend on the machine.
        let limits =
            ScriptLimits { operations: 2_000_000, time: Duration::MAX, memory: 64 << 20, ..Default::default() };
        for (word, source) in lines(RUNAWAYS).filter_map(|line| line.split_once(": ")) {
            assert_stopped(source, limits, word);
        }
        for source in lines(THRIFTY) {
            assert_eq!(run(source, ScriptLimits { operations: u64::MAX, ..limits }).err(), None, "{source}");
        }
        for source in lines(SLOW) {
            assert_stopped(source, ScriptLimits { time: Duration::from_millis(100), ..Default::default() }, "longer");
        }
        assert_stopped("x = 1 + 2 + x.len()", ScriptLimits { operations: 2, ..limits }, "operations");

        let honest = "for i in 0..50000 { x.push(#{n: 50000 - i}) } x.sort(|a, b| a.n - b.n); x = [x.len(), x[0].n]";
        assert_eq!(run(honest, ScriptLimits { time: Duration::MAX, ..Default::default() }), Ok([[50_000, 1]].into()));
        assert!(run("for i in 0..63 { x = [x] }", limits).is_ok());
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(all).unwrap().join().unwrap();
}

#[test]
fn neither_a_pause_nor_the_memory_of_others_counts_against_a_script() {
    let hoard = Mutex::new(Vec::new());
    // Stands for all that goes on while the script's thread does not run.
    let meanwhile: RandomSource = Arc::new(move |low, _| {
        std::thread::scope(|scope| {
            scope.spawn(|| hoard.lock().unwrap().push(vec![1_u8; 8 << 20]));
            std::thread::sleep(Duration::from_millis(60));
        });
        Some(low)
    });
    let source = "for round in 0..8 { x += random(1, 6); for i in 0..100 { x += 1 } }";
    let limits = ScriptLimits { time: Duration::from_millis(150), memory: 1 << 20, ..Default::default() };
    let setting = Setting::new(Timestamp::from_unix_micros(0), limits);
    let (code, _) = Code::script(source, &Functions::default());
    let writes = code.run(&setting, &|_| Some(0.into()), &mut Dice::from_seed(0), Some(&meanwhile));
    assert_eq!(writes, Ok(vec![("x".into(), 808.into())]));
}
