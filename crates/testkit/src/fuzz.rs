//! Input for the parsers' property tests: valid samples, damaged a little or entirely.

use std::collections::HashSet;
use std::hint::black_box;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// What parsers trip over: line ends, marks, numbers at the edges, and letters whose case changes their length.
const SCRAPS: &str = "\n¦\r\n¦\r¦\t¦ ¦\0¦\u{feff}¦\u{a0}¦\u{2028}¦\u{301}¦\\¦\"¦'¦`¦/¦..¦-¦+¦,¦:¦@¦#¦*¦%¦<¦>¦[¦]¦{¦}¦\
                      0¦-1¦255¦32767¦9999¦1e308¦18446744073709551615¦é¦İ¦ß¦Σ¦ﬃ¦字¦🙂";

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose others.
pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// One of the samples after up to four edits, or now and then any text at all.
pub fn mutated(samples: &[&str]) -> impl Strategy<Value = String> + use<> {
    let samples = Vec::from_iter(samples.iter().map(|sample| sample.to_string()));
    let edits = vec((any::<Index>(), 0..4_usize, insertion(&samples.concat())), 0..5);
    let edited = (select(samples), edits).prop_map(|(mut text, edits)| {
        for (place, length, insertion) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), &insertion);
        }
        text
    });
    prop_oneof![7 => edited, 1 => vec(any::<char>(), 0..40).prop_map(String::from_iter)]
}

fn insertion(source: &str) -> impl Strategy<Value = String> + use<> {
    let source = Vec::from_iter(source.chars());
    let borrowed = (any::<Index>(), 0..12_usize).prop_map(move |(start, length)| {
        source.iter().skip(start.index(source.len())).take(length).collect::<String>()
    });
    let scrap = select(Vec::from_iter(SCRAPS.split('¦'))).prop_map(String::from);
    prop_oneof![3 => borrowed, 3 => scrap, 1 => Just(String::new()), 1 => any::<char>().prop_map(String::from)]
}

/// The sample with a few bytes overwritten, and now and then cut short.
pub fn mutated_bytes(sample: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![Just(0), Just(u8::MAX), any::<u8>()];
    (vec((any::<Index>(), byte), 0..5), prop::option::weighted(0.1, any::<Index>())).prop_map(
        move |(edits, end)| {
            let mut bytes = sample.clone();
            edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
            bytes.truncate(end.map_or(sample.len(), |end| end.index(sample.len())));
            bytes
        },
    )
}

/// The sample with up to three of its values, at any depth, replaced.
pub fn mutated_json(sample: Value) -> impl Strategy<Value = Value> {
    let mut places = Vec::new();
    pointers(&sample, "", &mut places);
    let words = Vec::from_iter(places.iter().filter_map(|place| sample.pointer(place)?.as_str()));
    let edges = json!([null, true, 0, -1, 1e308, i64::MAX, i64::MIN, u64::MAX, "", [], {}, [null], [[]]]);
    let own = Vec::from_iter(places.iter().filter_map(|place| sample.pointer(place).cloned()));
    let replacement = prop_oneof![
        select(edges.as_array().cloned().unwrap_or_default()),
        select(own),
        mutated(&words).prop_map(Value::from),
    ];
    vec((select(places), replacement), 0..4).prop_map(move |edits| {
        let mut value = sample.clone();
        for (place, replacement) in edits {
            if let Some(slot) = value.pointer_mut(&place) {
                *slot = replacement;
            }
        }
        value
    })
}

fn pointers(value: &Value, place: &str, found: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), field));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
    for (name, inner) in fields.chain(items) {
        let place = format!("{place}/{name}");
        pointers(inner, &place, found);
        found.push(place);
    }
}

/// Repeats in turn the whole sample, each of its lines and each of its characters that is no letter, where
/// they stand. One input of 64 KiB must cost about as much as sixteen of 4 KiB. It is timed, so a test
/// that calls it is ignored by default and has `cost_is_linear` in its name.
#[track_caller]
pub fn assert_linear<T>(sample: &str, parse: impl Fn(&str) -> T) {
    const SMALL_BYTES: usize = 4 << 10;
    const FACTOR: usize = 16;
    let time = |input: &str, rounds: usize| -> Duration {
        let start = Instant::now();
        (0..rounds).for_each(|_| drop(black_box(parse(input))));
        start.elapsed()
    };
    let marks = sample.matches(|c: char| !c.is_ascii_alphanumeric());
    let mut seen = HashSet::new();
    for piece in [sample].into_iter().chain(sample.split_inclusive('\n')).chain(marks) {
        if !seen.insert(piece) {
            continue;
        }
        let grown = |bytes: usize| sample.replacen(piece, &piece.repeat(bytes / piece.len()), 1);
        let (small, large) = (grown(SMALL_BYTES), grown(SMALL_BYTES * FACTOR));
        // Other work on the computer can spoil a few comparisons, but hardly all.
        let is_linear =
            (0..10).any(|_| time(&large, 1) < 4 * time(&small, FACTOR) + Duration::from_millis(5));
        assert!(is_linear, "repeating {piece:?} costs more than its length");
    }
}
