//! Picks the objects that rules read out of a list of Kubernetes objects.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};

use crate::json::{self, EachEntry};
use crate::limits::MAX_LIST_DEPTH;
use crate::names::API_GROUP;

/// An object, or why it could not be read. One broken object leaves the others usable.
pub(crate) type Readable<T> = Result<T, Box<str>>;

pub(crate) const DEFINED_TWICE: &str = "it is defined twice, in two different ways";

/// Which of two definitions was meant is not ours to guess.
pub(crate) fn agreed<T: PartialEq>(earlier: Option<Readable<T>>, later: Readable<T>) -> Readable<T> {
    if earlier.is_none_or(|earlier| earlier == later) { later } else { Err(DEFINED_TWICE.into()) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Network,
    Group,
    Server,
    Claim,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Network, Self::Group, Self::Server, Self::Claim];

    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "Network",
            Self::Group => "ServerGroup",
            Self::Server => "Server",
            Self::Claim => "PersistentVolumeClaim",
        }
    }

    /// Other projects have a `Server` and a `Network` too, so the API group must be ours, or left out.
    pub fn of(kind: &str, api_version: Option<&str>) -> Option<Self> {
        let kind = Self::ALL.into_iter().find(|known| known.name() == kind)?;
        let ours = if kind == Self::Claim { "v1" } else { API_GROUP };
        api_version.is_none_or(|version| version.split('/').next() == Some(ours)).then_some(kind)
    }
}

/// An object's identity, and the JSON text of the parts that are read by kind.
pub(crate) struct Object<'a> {
    pub kind: Kind,
    pub name: Cow<'a, str>,
    pub namespace: Option<Cow<'a, str>>,
    pub deleting: bool,
    pub labels: Option<&'a str>,
    pub spec: Option<&'a str>,
    pub status: Option<&'a str>,
}

/// An object's top level, whatever its kind.
pub(crate) struct Envelope<'a> {
    pub api_version: Option<Cow<'a, str>>,
    pub kind: Option<Cow<'a, str>>,
    pub metadata: Option<&'a str>,
    pub spec: Option<&'a str>,
    pub status: Option<&'a str>,
    pub items: Option<&'a str>,
}

pub(crate) const ENVELOPE: [&str; 6] = ["apiVersion", "kind", "metadata", "spec", "status", "items"];

impl<'a> Envelope<'a> {
    /// The API server leaves the kind out of the items of, say, a `PersistentVolumeClaimList`: hence `list_kind`.
    pub fn new(
        [api_version, kind, metadata, spec, status, items]: [Option<&'a str>; 6],
        list_kind: Option<Kind>,
    ) -> Self {
        let kind = kind.and_then(json::string).or(list_kind.map(|kind| kind.name().into()));
        Self { api_version: api_version.and_then(json::string), kind, metadata, spec, status, items }
    }

    /// If this is a List, its items and their kind. `depth` is the number of Lists around it.
    pub fn list(&self, depth: usize) -> Result<Option<(&'a str, Option<Kind>)>, String> {
        let of = self.kind.as_deref().and_then(|kind| kind.strip_suffix("List"));
        let item_kind = of.and_then(|kind| Kind::of(kind, self.api_version.as_deref()));
        match self.items.filter(|_| of == Some("") || item_kind.is_some()) {
            Some(_) if depth == MAX_LIST_DEPTH => Err(format!("Lists nest deeper than {MAX_LIST_DEPTH} levels")),
            items => Ok(items.map(|items| (items, item_kind))),
        }
    }

    pub fn known_kind(&self) -> Option<Kind> {
        Kind::of(self.kind.as_deref()?, self.api_version.as_deref())
    }

    /// `None` for another kind, and for an object without a name, which no request can mean.
    pub fn object(&self) -> Option<Object<'a>> {
        let kind = self.known_kind()?;
        let metadata = json::pick(self.metadata, ["name", "namespace", "deletionTimestamp", "labels"]);
        let [name, namespace, deletion, labels] = metadata.ok()?;
        Some(Object {
            kind,
            name: json::scalar(name?)?,
            namespace: namespace.and_then(json::scalar).filter(|namespace| !namespace.is_empty()),
            deleting: deletion.is_some(),
            labels,
            spec: self.spec,
            status: self.status,
        })
    }
}

/// Calls a function with each object of a JSON array, and of the Lists in it. Its error ends the reading.
pub(crate) struct EachObject<'f, 'a> {
    visit: &'f mut dyn FnMut(&Envelope<'a>) -> Result<(), String>,
    item_kind: Option<Kind>,
    depth: usize,
}

impl<'f, 'a> EachObject<'f, 'a> {
    pub fn new(visit: &'f mut dyn FnMut(&Envelope<'a>) -> Result<(), String>) -> Self {
        Self { visit, item_kind: None, depth: 0 }
    }

    fn take(&mut self, envelope: &Envelope<'a>) -> Result<(), String> {
        let Some((items, item_kind)) = envelope.list(self.depth)? else { return (self.visit)(envelope) };
        let inner = EachObject { visit: self.visit, item_kind, depth: self.depth + 1 };
        json::read(items, inner).map_err(|error| json::complaint(&error))
    }
}

impl<'a> DeserializeSeed<'a> for EachObject<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for EachObject<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of Kubernetes objects")
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut list: S) -> Result<(), S::Error> {
        loop {
            let mut values = [None; 6];
            let mut keep = |key: &str, value| json::keep(&ENVELOPE, &mut values, key, value);
            if list.next_element_seed(EachEntry(&mut keep))?.is_none() {
                return Ok(());
            }
            self.take(&Envelope::new(values, self.item_kind)).map_err(S::Error::custom)?;
        }
    }
}
