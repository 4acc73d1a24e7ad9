//! The words for a size that is refused.

use std::fmt;

use super::resolve::{Asked, Fault, Rule, Sizing, Source, parse};
use super::sizes::Resource;
use crate::answer::Refusal;
use crate::quantity::spelling;
use crate::text::Quoted;
use crate::{Code, Field, Options, Quantity, QuantityError, denial};

/// A value with its origin: `memoryLimit 4Gi (from the group's spec.resources)`.
struct Shown<'a> {
    sizing: Sizing<'a>,
    asked: &'a Asked,
    field: Field,
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.field.name())?;
        let Some((value, source)) = self.sizing.value(self.field, self.asked) else { return Ok(()) };
        write!(formatter, " {value} (")?;
        self.sizing.write_source(formatter, self.field, source, self.asked)?;
        formatter.write_str(")")
    }
}

impl Sizing<'_> {
    pub fn refusal(self, options: &Options<'_>, fault: Fault) -> Refusal {
        let Ok(asked) = parse(options) else {
            return misspelt(fault.field, options.text(fault.field).unwrap_or_default());
        };
        let refusal = self.describe(&asked, fault);
        match self.suggest(&asked, fault) {
            Some((field, value)) => refusal.at(field.name()).suggesting(Some(value.canonical().as_str().to_owned())),
            None => refusal,
        }
    }

    fn describe(self, asked: &Asked, Fault { rule, field }: Fault) -> Refusal {
        let show = |field| Shown { sizing: self, asked, field };
        let (value, heap, limit) = (show(field), show(Field::Heap), show(field.resource().limit()));
        let resource = field.resource().name();
        let contradiction = self.flags.contradiction(self.value(Field::Heap, asked).is_some());
        let (code, message) = match (rule, contradiction, &self.flags.floor) {
            (Rule::FlagsContradict, Some((floor, max)), _) => return denial::flags_contradict(floor, max),
            (Rule::XmsAboveHeap, _, Some(floor)) => {
                (Code::XmsAboveHeap, format!("{floor} is above {heap}, so the JVM cannot start"))
            }
            (Rule::NotInMax, ..) => (
                Code::ResourceNotInMax,
                format!(
                    "{value} cannot be set, because the group's memberResources.max names no {resource}; leave it out"
                ),
            ),
            (Rule::LimitAboveMax | Rule::RequestAboveMax, ..) => {
                let max = field.resource().among(&self.member.max).unwrap_or(Quantity::ZERO);
                (Code::AboveMax, format!("{value} is above the group's memberResources.max.{resource} of {max}"))
            }
            (Rule::RequestAboveLimit, ..) => (Code::RequestAboveLimit, format!("{value} is above {limit}")),
            (Rule::HeapTooSmall, ..) if asked.heap > Some(Quantity::ZERO) => {
                (Code::HeapTooSmall, format!("{value} is below the least heap, 1Mi"))
            }
            (Rule::NoRoomForHeap, ..) => {
                let non_heap = self.member.effective_non_heap();
                let bytes =
                    if asked.memory_limit < Some(Quantity::MEBIBYTE) { ", and a bare number is bytes" } else { "" };
                let message =
                    format!("{value} leaves less than 1Mi of heap after the group's nonHeap of {non_heap}{bytes}");
                (Code::NoRoomForHeap, message)
            }
            (Rule::HeapWithoutLimit, ..) => {
                let (owner, path) = self.base_place();
                (
                    Code::HeapWithoutLimit,
                    format!("{heap} needs a memoryLimit, and neither the start nor {owner} {path} has one"),
                )
            }
            (Rule::HeapNotBelowLimit, ..) => (Code::HeapNotBelowLimit, format!("{value} is not below {limit}")),
            _ => (Code::NotPositive, format!("{value} is not above zero")),
        };
        Refusal::new(code, message).at(field.name())
    }

    /// Where a value came from, in a few words.
    pub(super) fn write_source(
        self,
        out: &mut dyn fmt::Write,
        field: Field,
        source: Source,
        asked: &Asked,
    ) -> fmt::Result {
        let (owner, path) = self.base_place();
        let limit_field = field.resource().limit();
        let limit = limit_field.name();
        match source {
            Source::Asked => out.write_str("from the start"),
            Source::BaseLimit if field != limit_field => {
                write!(out, "the limit in {owner} {path}, which has no request")
            }
            Source::BaseLimit | Source::BaseRequest => write!(out, "from {owner} {path}"),
            Source::AskedLimit => match self.inherited_request(field.resource()) {
                Some((inherited, _)) => write!(out, "{inherited} from {owner} {path}, lowered to the start's {limit}"),
                None => write!(out, "the start's {limit}, as {owner} {path} has no {}", field.resource().name()),
            },
            Source::LimitLessNonHeap => {
                let (asked, non_heap) =
                    (asked.memory_limit.unwrap_or(Quantity::ZERO), self.member.effective_non_heap());
                write!(out, "the start's {limit} of {asked} less the group's nonHeap of {non_heap}")
            }
        }
    }
}

fn misspelt(field: Field, text: &str) -> Refusal {
    match text.parse::<Quantity>() {
        Err(error) => not_a_quantity(Some(field), text, error),
        Ok(_) => Refusal::new(Code::Millibytes, millibytes(field, text))
            .at(field.name())
            .suggesting(spelling::of_bytes(text)),
    }
}

pub(super) fn millibytes(field: Field, text: &str) -> String {
    format!("{} {} is in thousandths of a byte, which is what m means to Kubernetes", field.name(), Quoted(text))
}

/// The refusal of an option, or without a `field`, of the `input` of a `quantity` request.
pub(crate) fn not_a_quantity(field: Option<Field>, text: &str, error: QuantityError) -> Refusal {
    let name = field.map_or("input", Field::name);
    let meant = match field.map(Field::resource) {
        Some(Resource::Memory) => spelling::of_bytes(text),
        Some(Resource::Cpu) => spelling::of_cores(text),
        None => spelling::of_cores(text).or_else(|| spelling::of_bytes(text)),
    };
    let message = match meant {
        Some(_) => format!("{name} {} is not a Kubernetes quantity", Quoted(text)),
        None => format!("{name} {} is not a Kubernetes quantity: {error}", Quoted(text)),
    };
    Refusal::new(Code::NotAQuantity, message).at(name).suggesting(meant)
}
