//! The protobuf frames of the long connection.

use std::collections::{BTreeMap, VecDeque};

use prost::Message;
use serde_json::json;

const CONTROL: i32 = 0;
const DATA: i32 = 1;
const MAX_PIECES: usize = 64;
/// Events that lack a piece. The oldest makes way, and Lark sends it again.
const MAX_UNFINISHED: usize = 16;

#[derive(Clone, Message)]
pub struct Frame {
    #[prost(uint64, required, tag = "1")]
    sequence: u64,
    #[prost(uint64, required, tag = "2")]
    log: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", tag = "8")]
    payload: Vec<u8>,
    #[prost(string, optional, tag = "9")]
    new_log: Option<String>,
}

#[derive(Clone, Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn ping(service: i32) -> Vec<u8> {
        let headers = vec![Header { key: "type".into(), value: "ping".into() }];
        Self { service, method: CONTROL, headers, ..Self::default() }.encode_to_vec()
    }

    /// The frame that finished an event goes back, with another payload.
    pub fn acknowledgement(self) -> Vec<u8> {
        Self { payload: json!({ "code": 200 }).to_string().into(), ..self }.encode_to_vec()
    }

    fn header(&self, key: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.key == key).map(|header| &*header.value)
    }
}

/// Puts together the events that come in several frames.
#[derive(Default)]
pub struct Events {
    unfinished: VecDeque<(String, BTreeMap<usize, Vec<u8>>)>,
}

impl Events {
    /// The event that this frame finishes.
    pub fn add(&mut self, frame: &Frame) -> Option<Vec<u8>> {
        if frame.method != DATA || frame.header("type") != Some("event") {
            return None;
        }
        let number = |key| frame.header(key).and_then(|value| value.parse::<usize>().ok());
        let (count, index) = (number("sum").unwrap_or(1), number("seq").unwrap_or(0));
        if index >= count || count > MAX_PIECES {
            return None;
        }
        let id = frame.header("message_id").unwrap_or_default();
        let begun = self.unfinished.iter().position(|(other, _)| other == id);
        let (id, mut pieces) = begun
            .and_then(|at| self.unfinished.remove(at))
            .unwrap_or_else(|| (id.to_owned(), BTreeMap::new()));
        pieces.insert(index, frame.payload.clone());
        if pieces.len() == count {
            return Some(pieces.into_values().flatten().collect());
        }
        self.unfinished.truncate(MAX_UNFINISHED - 1);
        self.unfinished.push_front((id, pieces));
        None
    }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::seeded;
    use proptest::prelude::*;

    use super::*;

    fn piece(id: u8, index: usize, count: usize) -> Frame {
        let numbers = [("message_id", id.into()), ("seq", index), ("sum", count)];
        let mut headers = vec![Header { key: "type".into(), value: "event".into() }];
        headers.extend(numbers.map(|(key, value)| Header { key: key.into(), value: value.to_string() }));
        Frame { method: DATA, headers, payload: vec![id, index as u8], ..Frame::default() }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn pieces_in_any_order_make_whole_events(
            order in Just(vec![(1, 0), (2, 0), (2, 1), (3, 0), (3, 1), (3, 2), (2, 7)]).prop_shuffle()
        ) {
            let mut events = Events::default();
            let mut whole: Vec<_> =
                order.into_iter().filter_map(|(id, index)| events.add(&piece(id, index, id.into()))).collect();
            whole.sort();
            prop_assert_eq!(whole, [vec![1, 0], vec![2, 0, 2, 1], vec![3, 0, 3, 1, 3, 2]]);
            prop_assert!(events.unfinished.is_empty());
        }
    }

    #[test]
    fn events_that_never_finish_do_not_pile_up() {
        let mut events = Events::default();
        assert!((0..=255).all(|id| events.add(&piece(id, 0, 2)).is_none()));
        assert_eq!(events.unfinished.len(), MAX_UNFINISHED);
    }
}
