//! A group's or a Network's own resources, where they are above `max`.

use std::fmt;

use super::Sizing;
use crate::answer::{Origin, Refusal};
use crate::spec::{ResourceList, Resources};
use crate::text::Printable;
use crate::{Code, Quantity};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Excess<'a> {
    /// `limits` or `requests`.
    pub side: &'static str,
    pub resource: &'a str,
    pub value: Quantity,
    pub max: Quantity,
}

impl<'a> Excess<'a> {
    pub fn all(resources: &'a Resources, max: &'a ResourceList) -> impl Iterator<Item = Self> {
        [("limits", &resources.limits), ("requests", &resources.requests)].into_iter().flat_map(move |(side, list)| {
            list.iter().filter_map(move |(resource, value)| {
                max.get(resource).filter(|&max| value > max).map(|max| Self { side, resource, value, max })
            })
        })
    }

    /// Whether a start has an option that replaces it.
    pub fn is_replaceable(&self) -> bool {
        matches!(self.resource, "memory" | "cpu")
    }
}

impl fmt::Display for Excess<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { side, value, max, .. } = self;
        let resource = Printable::cut(self.resource, 80);
        write!(formatter, "{side}.{resource} is {value}, above the group's memberResources.max.{resource} of {max}")
    }
}

impl<'a> Sizing<'a> {
    /// Whether the base is above `max` in a resource that no start can set.
    #[inline]
    pub fn inherits_fixed_excess(self) -> bool {
        !self.member.max.others.is_empty() && self.unavoidable_excess().is_some()
    }

    /// A group above its own `max` is a mistake of its admin's, which no start is let around.
    fn unavoidable_excess(self) -> Option<Excess<'a>> {
        Excess::all(self.base, &self.member.max)
            .find(|excess| self.base_origin == Origin::Group || !excess.is_replaceable())
    }

    pub fn excess_refusal(self) -> Refusal {
        let (owner, path) = self.base_place();
        let excess = self.unavoidable_excess().map(|excess| excess.to_string()).unwrap_or_default();
        let message = format!("{owner} {path}.{excess}, so every start is refused until an admin changes one of them");
        Refusal::new(Code::GroupAboveMax, message).at(path)
    }

    /// Whose the base is, and its path there.
    pub(super) fn base_place(self) -> (&'static str, &'static str) {
        match self.base_origin {
            Origin::Network => ("the Network's", "spec.defaults.resources"),
            _ => ("the group's", "spec.resources"),
        }
    }
}
