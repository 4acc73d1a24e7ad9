//! The words for a size that is accepted: its warnings, and where each value came from.

use std::fmt::Write as _;

use super::refusal::millibytes;
use super::resolve::{Sizing, Source, is_millibytes, parse};
use crate::answer::{Accepted, Explanation, Origin, Warning};
use crate::quantity::spelling;
use crate::text::Quoted;
use crate::{Field, Options, Quantity, Sizes, WarningCode, jvm};

/// A game server needs at least this much heap, and the JVM as much again outside it.
pub(crate) const LEAST_COMFORTABLE: Quantity = Quantity::from_mebibytes(256);

impl Sizing<'_> {
    pub fn answer(self, options: &Options<'_>, sizes: &Sizes<Quantity>, explain: bool) -> Accepted {
        Accepted {
            resources: Some(*sizes),
            warnings: self.warnings(options, sizes),
            explanation: explain.then(|| self.explanation(options)),
            ..Accepted::default()
        }
    }

    fn warnings(self, options: &Options<'_>, sizes: &Sizes<Quantity>) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut warn = |code, field, message| warnings.push(Warning { code, field, message });
        if let Some(request) = sizes.memory_request.filter(|&request| request < Quantity::MEBIBYTE) {
            let field = Field::MemoryRequest;
            let typed = options.text(field).filter(|text| is_millibytes(text, request));
            let message = match typed.zip(typed.and_then(spelling::of_bytes)) {
                Some((typed, meant)) => format!("{}; did you mean {meant}?", millibytes(field, typed)),
                None => format!("memoryRequest {request} is under 1Mi, so the node reserves next to nothing for it"),
            };
            warn(WarningCode::TinyMemoryRequest, field, message);
        }
        if let Some((heap, limit)) = sizes.heap.zip(sizes.memory_limit) {
            if heap < LEAST_COMFORTABLE {
                let message = format!("heap {heap} is under {LEAST_COMFORTABLE}, too little for a game server");
                warn(WarningCode::SmallHeap, Field::Heap, message);
            }
            let outside = limit.minus(heap);
            if outside < LEAST_COMFORTABLE {
                let message = format!(
                    "heap {heap} leaves {outside} of memoryLimit {limit} for the rest of the JVM, \
                     and with under {LEAST_COMFORTABLE} the server is likely to be killed"
                );
                warn(WarningCode::LittleOutsideHeap, Field::Heap, message);
            }
            if let Some(flag) = &self.flags.overriding_max {
                let message = format!("{flag} beats heap {heap}, so the JVM runs with {}", flag.size);
                warn(WarningCode::HeapOverridden, Field::Heap, message);
            }
        }
        if let Some(flag) = &self.flags.malformed {
            warn(WarningCode::MalformedJvmFlag, Field::Heap, flag.complaint());
        }
        warnings
    }

    fn explanation(self, options: &Options<'_>) -> Sizes<Explanation> {
        let asked = parse(options).unwrap_or_default();
        Sizes::from_fn(|field| {
            let (value, source) = self.value(field, &asked)?;
            let from = match source {
                Source::Asked => Origin::Start,
                Source::BaseLimit | Source::BaseRequest => self.base_origin,
                Source::AskedLimit | Source::LimitLessNonHeap => Origin::Derived,
            };
            let mut message = String::new();
            _ = self.write_source(&mut message, field, source, &asked);
            if field == Field::Heap {
                _ = write!(message, "; the JVM gets {}", jvm::heap_flag(value));
            }
            Some(Explanation { from, message })
        })
    }
}

/// The sizes of a key that is already up. It keeps them, whatever this start asks for.
pub(crate) fn running_answer(options: &Options<'_>, stamp: Option<Sizes<Quantity>>, explain: bool) -> Accepted {
    let running = stamp.unwrap_or_default();
    let mut warnings = Vec::new();
    for field in Field::ALL {
        let differs = |text: &&str| running[field].is_none_or(|running| text.parse() != Ok(running));
        if let Some(asked) = options.text(field).filter(differs) {
            let has = running[field].map_or("unset".to_owned(), |value| value.to_string());
            let message = format!(
                "the server is running with {} {has}, not {}; stop it and start it again to change that",
                field.name(),
                Quoted(asked)
            );
            warnings.push(Warning { code: WarningCode::RunsWithOtherValues, field, message });
        }
    }
    let kept = || Explanation { from: Origin::Running, message: "what the running server started with".to_owned() };
    let explanation = (explain && stamp.is_some()).then(|| Sizes::from_fn(|field| running[field].map(|_| kept())));
    Accepted { resources: stamp, warnings, explanation, ..Accepted::default() }
}
