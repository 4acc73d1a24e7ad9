//! Which values of one option would pass.
//!
//! Each rule bounds an option from one side, so what passes is one interval, and its ends are among a few values.
//! Those are put to the rules themselves: nothing here can offer a value that a start would refuse.

use arrayvec::ArrayVec;

use super::resolve::{Asked, Fault, Rule, Sizing, parse};
use super::sizes::Resource;
use crate::answer::{Range, Steps};
use crate::{Field, Options, Quantity, Sizes};

/// How far through the checks a start gets. More is further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Stopped(Resource, Rule),
    Accepted,
}

impl From<Fault> for Progress {
    fn from(fault: Fault) -> Self {
        Self::Stopped(fault.field.resource(), fault.rule)
    }
}

impl Sizing<'_> {
    pub fn bounds(self, options: &Options<'_>) -> Result<Sizes<Range>, Fault> {
        let asked = parse(options)?;
        Ok(Sizes::from_fn(|field| {
            let (_, min, max) =
                self.furthest(field, &asked).filter(|(progress, ..)| *progress == Progress::Accepted)?;
            Some(Range { min, max, steps: steps(field.resource(), min, max) })
        }))
    }

    /// The nearest value that passes, for the option at fault or else for the limit beside it. Where more than one
    /// thing is wrong, it is the nearest that gets furthest, so following suggestions never goes in a circle.
    pub(super) fn suggest(self, asked: &Asked, fault: Fault) -> Option<(Field, Quantity)> {
        let mut best = None;
        let mut reached = Progress::from(fault);
        for field in [fault.field, fault.field.resource().limit()] {
            if reached == Progress::Accepted {
                break;
            }
            if let Some((progress, min, max)) = self.furthest(field, asked).filter(|(progress, ..)| *progress > reached)
            {
                let wanted = self.value(field, asked).map(|(value, _)| value);
                let wanted = wanted.or_else(|| Some(asked.heap?.plus(self.member.effective_non_heap())));
                (reached, best) = (progress, Some((field, nearest(field.resource(), wanted.unwrap_or(min), min, max))));
            }
        }
        best
    }

    /// How far any value of `field` gets, and the least and the greatest that get so far.
    fn furthest(self, field: Field, asked: &Asked) -> Option<(Progress, Quantity, Quantity)> {
        let mut best = None;
        let mut trial = *asked;
        for edge in self.edges(field, asked) {
            trial[field] = Some(edge);
            let progress = self.check(&trial).map_or_else(Progress::from, |_| Progress::Accepted);
            best = match best {
                Some((so_far, min, max)) if progress == so_far => Some((so_far, edge.min(min), edge.max(max))),
                Some((so_far, ..)) if progress < so_far => best,
                _ => Some((progress, edge, edge)),
            };
        }
        best
    }

    /// Every value at which a rule begins or ends to let `field` pass.
    fn edges(self, field: Field, asked: &Asked) -> ArrayVec<Quantity, 3> {
        let resource = field.resource();
        let max = resource.among(&self.member.max);
        let limit = self.value(resource.limit(), asked).map(|(limit, _)| limit);
        let xms = self.flags.floor.as_ref().map(|floor| step(Resource::Memory, steps_up(Resource::Memory, floor.size)));
        let least_heap = xms.unwrap_or(Quantity::MEBIBYTE).max(Quantity::MEBIBYTE);
        let edges: &[Option<Quantity>] = match field {
            Field::MemoryRequest | Field::CpuRequest => &[max, limit, Some(Quantity::NANO)],
            Field::CpuLimit => &[max, asked.cpu_request, Some(Quantity::NANO)],
            Field::MemoryLimit => {
                let for_heap = match asked.heap {
                    Some(heap) => heap.plus(Quantity::NANO),
                    None => self.member.effective_non_heap().plus(least_heap),
                };
                &[max, asked.memory_request, Some(for_heap)]
            }
            Field::Heap => &[Some(least_heap), limit.map(|limit| limit.minus(Quantity::NANO))],
        };
        edges.iter().flatten().copied().filter(|&edge| Some(edge) <= max).collect()
    }
}

/// The value in `min..=max` that is nearest to `wanted`. An end such as "just below the limit" becomes a whole step.
fn nearest(resource: Resource, wanted: Quantity, min: Quantity, max: Quantity) -> Quantity {
    let exact = wanted.max(min).min(max);
    let is_plain = match resource {
        Resource::Memory => exact.is_whole(),
        Resource::Cpu => Quantity::from_millis(exact.millis()) == exact,
    };
    match steps(resource, min, max) {
        Some(steps) if !is_plain => step(resource, steps_down(resource, exact).max(steps.min).min(steps.max)),
        _ => exact,
    }
}

fn steps(resource: Resource, min: Quantity, max: Quantity) -> Option<Steps> {
    let (first, last) = (steps_up(resource, min), steps_down(resource, max));
    let unit = if resource == Resource::Cpu { "m" } else { "Mi" };
    (first <= last && step(resource, first) >= min).then(|| Steps { unit: unit.into(), min: first, max: last })
}

fn step(resource: Resource, count: i64) -> Quantity {
    if resource == Resource::Cpu { Quantity::from_millis(count) } else { Quantity::from_mebibytes(count) }
}

fn steps_down(resource: Resource, value: Quantity) -> i64 {
    if resource == Resource::Cpu { value.millis() } else { value.mebibytes() }
}

fn steps_up(resource: Resource, value: Quantity) -> i64 {
    let down = steps_down(resource, value);
    down.saturating_add(i64::from(step(resource, down) < value))
}
