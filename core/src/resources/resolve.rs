//! The rules: how a start's options are filled in, and what the result must satisfy.

use super::sizes::Resource;
use crate::answer::Origin;
use crate::jvm::{self, HeapFlags};
use crate::spec::{MemberResources, Resources};
use crate::{Field, Options, Quantity, Sizes};

/// What a start is sized against.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizing<'a> {
    /// What fills in the options that a start leaves out, and whose that is.
    pub base: &'a Resources,
    pub base_origin: Origin,
    pub member: &'a MemberResources,
    pub flags: &'a HeapFlags,
}

/// The rules, in the order in which each resource is checked against them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rule {
    NotAQuantity,
    Millibytes,
    NotInMax,
    LimitNotPositive,
    RequestNotPositive,
    LimitAboveMax,
    RequestAboveMax,
    RequestAboveLimit,
    HeapTooSmall,
    NoRoomForHeap,
    HeapWithoutLimit,
    FlagsContradict,
    XmsAboveHeap,
    HeapNotBelowLimit,
}

/// The first rule that a start breaks, and the value that breaks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub rule: Rule,
    pub field: Field,
}

/// How a value came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Asked,
    BaseLimit,
    BaseRequest,
    /// A request that equals the start's limit, because the base has none or a larger one.
    AskedLimit,
    LimitLessNonHeap,
}

pub(crate) type Asked = Sizes<Quantity>;

impl<'a> Sizing<'a> {
    #[inline]
    pub fn of_group(base: &'a Resources, member: &'a MemberResources, flags: &'a HeapFlags) -> Self {
        Self { base, base_origin: Origin::Group, member, flags }
    }

    #[inline]
    pub fn of_network(base: &'a Resources, member: &'a MemberResources, flags: &'a HeapFlags) -> Self {
        Self { base, base_origin: Origin::Network, member, flags }
    }

    #[inline]
    pub fn resolve(self, options: &Options<'_>) -> Result<Sizes<Quantity>, Fault> {
        self.check(&parse(options)?)
    }

    /// Fills `asked` in, and holds the result to every rule.
    #[inline]
    pub fn check(self, asked: &Asked) -> Result<Sizes<Quantity>, Fault> {
        let (memory_request, memory_limit) = self.check_resource(Resource::Memory, asked)?;
        let heap = self.check_heap(asked, memory_limit)?;
        let (cpu_request, cpu_limit) = self.check_resource(Resource::Cpu, asked)?;
        Ok(Sizes { memory_request, memory_limit, cpu_request, cpu_limit, heap })
    }

    /// One value before any check, and how it came to be.
    pub fn value(self, field: Field, asked: &Asked) -> Option<(Quantity, Source)> {
        match field {
            Field::MemoryRequest | Field::CpuRequest => self.request(field.resource(), asked),
            Field::MemoryLimit | Field::CpuLimit => self.limit(field.resource(), asked),
            Field::Heap => self.heap(asked),
        }
    }

    #[inline]
    fn limit(self, resource: Resource, asked: &Asked) -> Option<(Quantity, Source)> {
        let inherited = || Some((resource.among(&self.base.limits)?, Source::BaseLimit));
        asked[resource.limit()].map(|limit| (limit, Source::Asked)).or_else(inherited)
    }

    #[inline]
    fn request(self, resource: Resource, asked: &Asked) -> Option<(Quantity, Source)> {
        if let Some(request) = asked[resource.request()] {
            return Some((request, Source::Asked));
        }
        match (self.inherited_request(resource), asked[resource.limit()]) {
            (Some((request, _)), Some(limit)) if request > limit => Some((limit, Source::AskedLimit)),
            (None, Some(limit)) => Some((limit, Source::AskedLimit)),
            (inherited, _) => inherited,
        }
    }

    /// As in Kubernetes, a request that is not written is the limit.
    #[inline]
    pub fn inherited_request(self, resource: Resource) -> Option<(Quantity, Source)> {
        let written = resource.among(&self.base.requests).map(|request| (request, Source::BaseRequest));
        written.or_else(|| Some((resource.among(&self.base.limits)?, Source::BaseLimit)))
    }

    #[inline]
    fn heap(self, asked: &Asked) -> Option<(Quantity, Source)> {
        let derived = || Some((asked.memory_limit?.minus(self.member.effective_non_heap()), Source::LimitLessNonHeap));
        asked.heap.map(|heap| (heap, Source::Asked)).or_else(derived)
    }

    #[inline]
    fn check_resource(self, resource: Resource, asked: &Asked) -> Result<(Option<Quantity>, Option<Quantity>), Fault> {
        let (request_field, limit_field) = (resource.request(), resource.limit());
        let max = resource.among(&self.member.max);
        if max.is_none() {
            forbid(asked[limit_field].is_some(), Rule::NotInMax, limit_field)?;
            forbid(asked[request_field].is_some(), Rule::NotInMax, request_field)?;
        }
        let not_positive = |field| asked[field].is_some_and(|value: Quantity| !value.is_positive());
        forbid(not_positive(limit_field), Rule::LimitNotPositive, limit_field)?;
        forbid(not_positive(request_field), Rule::RequestNotPositive, request_field)?;

        let limit = self.limit(resource, asked).map(|(limit, _)| limit);
        let request = self.request(resource, asked).map(|(request, _)| request);
        forbid(above(limit, max), Rule::LimitAboveMax, limit_field)?;
        forbid(above(request, max), Rule::RequestAboveMax, request_field)?;
        forbid(above(request, limit), Rule::RequestAboveLimit, request_field)?;
        Ok((request, limit))
    }

    #[inline]
    fn check_heap(self, asked: &Asked, limit: Option<Quantity>) -> Result<Option<Quantity>, Fault> {
        let Some((heap, source)) = self.heap(asked) else {
            return forbid(self.flags.contradiction(false).is_some(), Rule::FlagsContradict, Field::MemoryLimit)
                .map(|()| None);
        };
        let (too_small, field) = match source {
            Source::Asked => (Rule::HeapTooSmall, Field::Heap),
            _ => (Rule::NoRoomForHeap, Field::MemoryLimit),
        };
        forbid(heap < Quantity::MEBIBYTE, too_small, field)?;
        let limit = limit.ok_or(Fault { rule: Rule::HeapWithoutLimit, field: Field::MemoryLimit })?;
        if let Some(floor) = &self.flags.floor {
            forbid(self.flags.contradiction(true).is_some(), Rule::FlagsContradict, field)?;
            forbid(floor.size > jvm::as_passed(heap), Rule::XmsAboveHeap, field)?;
        }
        forbid(heap >= limit, Rule::HeapNotBelowLimit, Field::Heap)?;
        Ok(Some(heap))
    }
}

#[inline]
pub(super) fn parse(options: &Options<'_>) -> Result<Asked, Fault> {
    let parse = |field| {
        options.text(field).map(|text| parse_one(field, text).map_err(|rule| Fault { rule, field })).transpose()
    };
    Ok(Sizes {
        memory_limit: parse(Field::MemoryLimit)?,
        memory_request: parse(Field::MemoryRequest)?,
        heap: parse(Field::Heap)?,
        cpu_limit: parse(Field::CpuLimit)?,
        cpu_request: parse(Field::CpuRequest)?,
    })
}

#[inline]
fn parse_one(field: Field, text: &str) -> Result<Quantity, Rule> {
    let value = text.parse().map_err(|_| Rule::NotAQuantity)?;
    // A request this small is legal, and only warned of. A limit or a heap never passes.
    if matches!(field, Field::MemoryLimit | Field::Heap) && is_millibytes(text, value) {
        return Err(Rule::Millibytes);
    }
    Ok(value)
}

/// `400m` of memory is 0.4 bytes, from someone who meant `400Mi`.
#[inline]
pub(crate) fn is_millibytes(text: &str, value: Quantity) -> bool {
    value < Quantity::MEBIBYTE && value.is_positive() && text.ends_with('m')
}

#[inline]
fn above(value: Option<Quantity>, bound: Option<Quantity>) -> bool {
    value.zip(bound).is_some_and(|(value, bound)| value > bound)
}

#[inline]
fn forbid(broken: bool, rule: Rule, field: Field) -> Result<(), Fault> {
    if broken { Err(Fault { rule, field }) } else { Ok(()) }
}
