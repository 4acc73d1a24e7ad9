//! `spawngate eval`

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};

use anyhow::Context as _;
use spawngate_core::limits::MAX_INPUT_BYTES;

use crate::args::Engine;
use crate::rules::Rules;
use crate::{Outcome, input};

const BUFFER_BYTES: usize = 256 << 10;

pub fn run(engine: &Engine) -> anyhow::Result<Outcome> {
    let mut rules = Rules::new(engine)?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input::decoded(io::stdin()));
    let (mut line, mut answers) = (Vec::new(), Vec::new());
    let mut outcome = Outcome::Accepted;
    let flush = |answers: &mut Vec<u8>| {
        let mut stdout = io::stdout().lock();
        stdout.write_all(answers).and_then(|()| stdout.flush()).inspect(|()| answers.clear())
    };
    for number in 1_u64.. {
        // The caller may be waiting for an answer before it sends the next line.
        if answers.len() >= BUFFER_BYTES || !input.buffer().contains(&b'\n') {
            flush(&mut answers)?;
        }
        line.clear();
        let most = (MAX_INPUT_BYTES + "\r\n".len()) as u64;
        if input.by_ref().take(most).read_until(b'\n', &mut line).context("cannot read standard input")? == 0 {
            break;
        }
        let request = line.strip_suffix(b"\n").map_or(&*line, |rest| rest.strip_suffix(b"\r").unwrap_or(rest));
        let too_large = request.len() > MAX_INPUT_BYTES;
        if too_large || !request.trim_ascii().is_empty() {
            if let Err(error) = rules.eval(request, &mut answers) {
                flush(&mut answers)?;
                return Err(error.context(format!("line {number}")));
            }
            answers.push(b'\n');
        }
        if too_large {
            outcome = Outcome::Unreadable;
            flush(&mut answers)?;
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
        }
    }
    Ok(outcome)
}
