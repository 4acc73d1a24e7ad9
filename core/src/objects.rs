//! Picks the objects that rules read out of a list of Kubernetes objects.

use crate::json::Json;
use crate::names::API_GROUP;

/// An object, or why it could not be read. One broken object leaves the others usable.
pub(crate) type Readable<T> = Result<T, Box<str>>;

pub(crate) const DEFINED_TWICE: &str = "it is defined twice, in two different ways";

/// Which of two definitions was meant is not ours to guess.
pub(crate) fn agreed<T: PartialEq>(earlier: Option<Readable<T>>, later: Readable<T>) -> Readable<T> {
    if earlier.is_none_or(|earlier| earlier == later) { later } else { Err(DEFINED_TWICE.into()) }
}

/// The kinds of object that rules read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A Network.
    Network,
    /// A ServerGroup.
    Group,
    /// A Server.
    Server,
    /// A PersistentVolumeClaim.
    Claim,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] = [Self::Network, Self::Group, Self::Server, Self::Claim];

    /// The `kind` of such an object.
    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "Network",
            Self::Group => "ServerGroup",
            Self::Server => "Server",
            Self::Claim => "PersistentVolumeClaim",
        }
    }

    /// Other projects have a `Server` and a `Network` too, so the API group must be ours, or left out.
    pub(crate) fn of(kind: &str, api_version: Option<&str>) -> Option<Self> {
        let kind = Self::ALL.into_iter().find(|known| known.name() == kind)?;
        let ours = if kind == Self::Claim { "v1" } else { API_GROUP };
        let is_ours =
            |version: &str| version.strip_prefix(ours).is_some_and(|rest| matches!(rest.as_bytes(), [] | [b'/', ..]));
        api_version.is_none_or(is_ours).then_some(kind)
    }
}

/// An object's identity, and the parts that are read by kind.
pub(crate) struct Object<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub deleting: bool,
    pub labels: Option<Json<'a>>,
    pub spec: Option<Json<'a>>,
    pub status: Option<Json<'a>>,
}

/// An object's top level, whatever its kind.
#[derive(Clone, Copy)]
pub(crate) struct Envelope<'a> {
    #[cfg_attr(not(feature = "manifests"), expect(dead_code))]
    pub whole: Json<'a>,
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub metadata: Option<Json<'a>>,
    pub spec: Option<Json<'a>>,
    pub status: Option<Json<'a>>,
}

impl<'a> Envelope<'a> {
    pub fn known_kind(&self) -> Option<Kind> {
        Kind::of(self.kind?, self.api_version)
    }

    /// `None` for another kind, and for an object without a name, which no request can mean.
    pub fn object(&self) -> Option<Object<'a>> {
        let kind = self.known_kind()?;
        let [name, namespace, deletion, labels] =
            self.metadata?.pick(["name", "namespace", "deletionTimestamp", "labels"]);
        let namespace = namespace.and_then(Json::text).filter(|namespace| !namespace.is_empty());
        Some(Object {
            kind,
            name: name?.text()?,
            namespace,
            deleting: deletion.is_some(),
            labels,
            spec: self.spec,
            status: self.status,
        })
    }
}

/// A value that is no object or list of them, and why.
pub(crate) type Misplaced<'a> = (Json<'a>, String);

/// Visits each object in `list`, and in the Lists among them.
///
/// The API server leaves the kind out of the items of, say, a `PersistentVolumeClaimList`: hence `list_kind`.
pub(crate) fn each_object<'a>(
    list: &mut dyn Iterator<Item = Json<'a>>,
    list_kind: Option<Kind>,
    visit: &mut dyn FnMut(&Envelope<'a>) -> Result<(), String>,
) -> Result<(), Misplaced<'a>> {
    for whole in list {
        if !whole.is_mapping() {
            return Err((whole, format!("expected a Kubernetes object, not {whole}")));
        }
        let mut values = [None; 6];
        if let Some((key, value)) =
            whole.pick_into(&["apiVersion", "kind", "metadata", "spec", "status", "items"], &mut values)
        {
            return Err((value, format!("{key} is given twice in one object; is a --- missing above it?")));
        }
        let [api_version, kind, metadata, spec, status, items] = values;
        let (api_version, kind) =
            (api_version.and_then(Json::string), kind.and_then(Json::string).or(list_kind.map(Kind::name)));
        let of = kind.and_then(|kind| kind.strip_suffix("List"));
        let item_kind = of.and_then(|kind| Kind::of(kind, api_version));
        match items.filter(|_| of == Some("") || item_kind.is_some()) {
            Some(items) if items.is_list() => each_object(&mut items.items(), item_kind, visit)?,
            Some(items) => return Err((items, format!("items must be a list, not {items}"))),
            None => {
                visit(&Envelope { whole, api_version, kind, metadata, spec, status }).map_err(|why| (whole, why))?
            }
        }
    }
    Ok(())
}
