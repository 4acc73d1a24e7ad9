//! The five values that a start may choose.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::Quantity;
use crate::spec::{ResourceList, Resources};

/// One of the five values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Field {
    /// The memory that the scheduler reserves.
    MemoryRequest,
    /// The memory at which the container is killed.
    MemoryLimit,
    /// The CPU that the scheduler reserves.
    CpuRequest,
    /// The CPU at which the container is throttled.
    CpuLimit,
    /// The JVM's maximum heap.
    Heap,
}

impl Field {
    /// All five, in the order that answers give them.
    pub const ALL: [Self; 5] = [Self::MemoryRequest, Self::MemoryLimit, Self::CpuRequest, Self::CpuLimit, Self::Heap];

    /// The key in `options` and `resources`.
    pub fn name(self) -> &'static str {
        match self {
            Self::MemoryRequest => "memoryRequest",
            Self::MemoryLimit => "memoryLimit",
            Self::CpuRequest => "cpuRequest",
            Self::CpuLimit => "cpuLimit",
            Self::Heap => "heap",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }

    #[inline]
    pub(crate) fn resource(self) -> Resource {
        if matches!(self, Self::CpuRequest | Self::CpuLimit) { Resource::Cpu } else { Resource::Memory }
    }
}

/// What a value measures. The heap is memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    Memory,
    Cpu,
}

impl Resource {
    pub fn name(self) -> &'static str {
        if self == Self::Cpu { "cpu" } else { "memory" }
    }

    #[inline]
    pub fn request(self) -> Field {
        if self == Self::Cpu { Field::CpuRequest } else { Field::MemoryRequest }
    }

    #[inline]
    pub fn limit(self) -> Field {
        if self == Self::Cpu { Field::CpuLimit } else { Field::MemoryLimit }
    }

    #[inline]
    pub fn among(self, list: &ResourceList) -> Option<Quantity> {
        if self == Self::Cpu { list.cpu } else { list.memory }
    }
}

/// Something for each of the five values, any of which may be absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Sizes_of_{T}"))]
#[serde(rename_all = "camelCase")]
pub struct Sizes<T> {
    /// The memory that the scheduler reserves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_request: Option<T>,
    /// The memory at which the container is killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<T>,
    /// The CPU that the scheduler reserves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_request: Option<T>,
    /// The CPU at which the container is throttled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_limit: Option<T>,
    /// The JVM's maximum heap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap: Option<T>,
}

/// What a start asks for, as the caller wrote it. An empty text is the same as none.
pub type Options<'a> = Sizes<&'a str>;

impl<T> Sizes<T> {
    /// Asks `value` for each of the five.
    pub fn from_fn(mut value: impl FnMut(Field) -> Option<T>) -> Self {
        let mut sizes = Self::default();
        for field in Field::ALL {
            sizes[field] = value(field);
        }
        sizes
    }
}

impl Sizes<Quantity> {
    /// The five values among a container's resources.
    pub fn of(resources: &Resources, heap: Option<Quantity>) -> Self {
        let Resources { requests, limits } = resources;
        Self {
            memory_request: requests.memory,
            memory_limit: limits.memory,
            cpu_request: requests.cpu,
            cpu_limit: limits.cpu,
            heap,
        }
    }
}

impl Options<'_> {
    #[inline]
    pub(crate) fn text(&self, field: Field) -> Option<&str> {
        self[field].filter(|text| !text.is_empty())
    }

    pub(crate) fn first_set(&self) -> Option<Field> {
        Field::ALL.into_iter().find(|&field| self.text(field).is_some())
    }
}

impl<T> Default for Sizes<T> {
    fn default() -> Self {
        Self { memory_request: None, memory_limit: None, cpu_request: None, cpu_limit: None, heap: None }
    }
}

impl<T> Index<Field> for Sizes<T> {
    type Output = Option<T>;

    #[inline]
    fn index(&self, field: Field) -> &Option<T> {
        match field {
            Field::MemoryRequest => &self.memory_request,
            Field::MemoryLimit => &self.memory_limit,
            Field::CpuRequest => &self.cpu_request,
            Field::CpuLimit => &self.cpu_limit,
            Field::Heap => &self.heap,
        }
    }
}

impl<T> IndexMut<Field> for Sizes<T> {
    #[inline]
    fn index_mut(&mut self, field: Field) -> &mut Option<T> {
        match field {
            Field::MemoryRequest => &mut self.memory_request,
            Field::MemoryLimit => &mut self.memory_limit,
            Field::CpuRequest => &mut self.cpu_request,
            Field::CpuLimit => &mut self.cpu_limit,
            Field::Heap => &mut self.heap,
        }
    }
}
