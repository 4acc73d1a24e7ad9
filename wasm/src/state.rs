//! What an instance remembers between calls.

use std::cell::RefCell;

use spawngate_core::answer::{self, Prepared, Refusal};
use spawngate_core::{Code, Snapshot};

pub struct State {
    /// Sorted by handle, as handles only grow.
    prepared: Vec<(u32, Snapshot)>,
    last_handle: u32,
    answer: Vec<u8>,
}

pub fn with_state<T>(call: impl FnOnce(&mut State) -> T) -> T {
    thread_local! {
        static STATE: RefCell<State> = const { RefCell::new(State { prepared: Vec::new(), last_handle: 0, answer: Vec::new() }) };
    }
    STATE.with_borrow_mut(call)
}

impl State {
    pub fn eval(&mut self, handle: u32, request: &[u8]) -> &[u8] {
        self.answer.clear();
        let snapshot = self.position(handle).and_then(|index| self.prepared.get(index)).map(|(_, snapshot)| snapshot);
        if snapshot.is_none() && handle != 0 {
            let message = format!("handle {handle} was released, or is not from this instance");
            answer::write_refusal(&Refusal::new(Code::BadRequest, message), &mut self.answer);
        } else {
            spawngate_core::eval(snapshot, request, &mut self.answer);
        }
        &self.answer
    }

    pub fn prepare(&mut self, objects: &[u8]) -> &[u8] {
        self.answer.clear();
        match Snapshot::from_json(objects) {
            Ok(snapshot) => {
                self.last_handle += 1;
                self.prepared.push((self.last_handle, snapshot));
                answer::write_ok(&Prepared { handle: self.last_handle }, &mut self.answer);
            }
            Err(refusal) => answer::write_refusal(&refusal, &mut self.answer),
        }
        &self.answer
    }

    pub fn release(&mut self, handle: u32) {
        if let Some(index) = self.position(handle) {
            self.prepared.remove(index);
        }
    }

    fn position(&self, handle: u32) -> Option<usize> {
        self.prepared.binary_search_by_key(&handle, |&(handle, _)| handle).ok()
    }
}
