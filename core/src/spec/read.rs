//! Reads the spec types from JSON, with errors that name the field.
//!
//! Derived readers would add 60 KB to the module, and would take a list where a mapping belongs.

use super::{
    EnvVar, GroupSpec, GroupType, ImageKind, MemberResources, NetworkDefaults, NetworkSpec, Reference, ResourceList,
    Resources, ServerSpec,
};
use crate::Quantity;
use crate::json::{self, EachEntry};
use crate::objects::Readable;
use crate::text::Printable;

/// Reads an object's `spec`.
pub(crate) fn read_spec<T: FromJson>(spec: Option<&str>) -> Readable<T> {
    T::from_json(spec.unwrap_or("{}")).map_err(|Misread(rest)| ["spec", &rest].concat().into())
}

pub(crate) trait FromJson: Sized {
    fn from_json(json: &str) -> Result<Self, Misread>;
}

/// The end of a sentence whose start is the path of the value. Each level above puts its key in front.
pub(crate) struct Misread(String);

impl Misread {
    fn expected(what: &str, json: &str) -> Self {
        Self(format!(" must be {what}, not {}", json::describe(json)))
    }

    fn under(self, key: &str) -> Self {
        Self(format!(".{}{}", Printable::cut(key, 80), self.0))
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'static str,
    json: Option<&'a str>,
}

impl Entry<'_> {
    /// As in Kubernetes, `null` is the same as leaving a field out.
    fn optional<T: FromJson>(self) -> Result<Option<T>, Misread> {
        self.json.and_then(json::present).map(T::from_json).transpose().map_err(|misread| misread.under(self.key))
    }

    fn required<T: FromJson>(self) -> Result<T, Misread> {
        self.optional()?.ok_or_else(|| Misread(" is required".to_owned()).under(self.key))
    }
}

fn entries<'a, const N: usize>(json: &'a str, keys: [&'static str; N]) -> Result<[Entry<'a>; N], Misread> {
    let mut entries = keys.map(|key| Entry { key, json: None });
    fill(json, &mut entries)?;
    Ok(entries)
}

fn fill<'a>(json: &'a str, entries: &mut [Entry<'a>]) -> Result<(), Misread> {
    each_entry(json, &mut |key, value| {
        let earlier = entries.iter_mut().find(|entry| entry.key == key).and_then(|entry| entry.json.replace(value));
        earlier.map_or(Ok(()), |_| Err(Misread(" is given twice".to_owned())))
    })
}

fn each_entry<'a>(json: &'a str, visit: &mut dyn FnMut(&str, &'a str) -> Result<(), Misread>) -> Result<(), Misread> {
    let mut outcome = Ok(());
    let mut visit = |key: &str, value| {
        if outcome.is_ok() {
            outcome = visit(key, value).map_err(|misread| misread.under(key));
        }
    };
    json::read(json, EachEntry(&mut visit)).map_err(|_| Misread::expected("a mapping", json))?;
    outcome
}

/// An unquoted number or boolean is read as it is written. `lint` says where the API server wants quotes.
impl FromJson for String {
    fn from_json(json: &str) -> Result<Self, Misread> {
        json::scalar(json).map(Into::into).ok_or_else(|| Misread::expected("a string", json))
    }
}

impl FromJson for u32 {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let number = json::whole(json).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| Misread::expected("a whole number from 0 up, without quotes", json))
    }
}

impl FromJson for Quantity {
    fn from_json(json: &str) -> Result<Self, Misread> {
        Self::in_manifest(json).map_err(|why| Misread([": ", &why].concat()))
    }
}

impl FromJson for GroupType {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let name = String::from_json(json)?;
        let known = [Self::OnDemand, Self::Ephemeral, Self::Persistent].into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| Misread::expected("OnDemand, Ephemeral or Persistent", json))
    }
}

impl FromJson for ImageKind {
    fn from_json(json: &str) -> Result<Self, Misread> {
        match &*String::from_json(json)? {
            "Spawnery" => Ok(Self::Spawnery),
            "Itzg" => Ok(Self::Itzg),
            "Plain" => Ok(Self::Plain),
            _ => Err(Misread::expected("Spawnery, Itzg or Plain", json)),
        }
    }
}

impl FromJson for Reference {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [name] = entries(json, ["name"])?;
        Ok(Self { name: name.required()? })
    }
}

impl FromJson for ResourceList {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let mut list = Self::default();
        each_entry(json, &mut |name, value| match json::present(value) {
            Some(value) => list.insert(name, Quantity::from_json(value)?).map_err(|why| Misread(why.to_owned())),
            None => Ok(()),
        })?;
        Ok(list)
    }
}

impl FromJson for Resources {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [requests, limits] = entries(json, ["requests", "limits"])?;
        Ok(Self { requests: requests.optional()?.unwrap_or_default(), limits: limits.optional()?.unwrap_or_default() })
    }
}

impl FromJson for MemberResources {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [max, non_heap] = entries(json, ["max", "nonHeap"])?;
        Ok(Self { max: max.required()?, non_heap: non_heap.optional()? })
    }
}

impl FromJson for Vec<EnvVar> {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let variable = |json| {
            let [name, value] = entries(json, ["name", "value"])?;
            Ok(EnvVar { name: name.required()?, value: value.optional()? })
        };
        let items = json::items(json).ok_or_else(|| Misread::expected("a list", json))?;
        let mut env = Self::new();
        for (index, item) in items.enumerate() {
            env.push(variable(item).map_err(|Misread(rest)| Misread(format!("[{index}]{rest}")))?);
        }
        Ok(env)
    }
}

impl FromJson for NetworkDefaults {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [resources] = entries(json, ["resources"])?;
        Ok(Self { resources: resources.optional()? })
    }
}

impl FromJson for NetworkSpec {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [defaults] = entries(json, ["defaults"])?;
        Ok(Self { defaults: defaults.optional()? })
    }
}

impl FromJson for GroupSpec {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let keys = ["networkRef", "type", "image", "imageKind", "maxInstances", "resources", "memberResources", "env"];
        let [network_ref, group_type, image, image_kind, max_instances, resources, member_resources, env] =
            entries(json, keys)?;
        Ok(Self {
            network_ref: network_ref.required()?,
            group_type: group_type.required()?,
            image: image.optional()?,
            image_kind: image_kind.optional()?,
            max_instances: max_instances.optional()?,
            resources: resources.optional()?,
            member_resources: member_resources.optional()?,
            env: env.optional()?.unwrap_or_default(),
        })
    }
}

impl FromJson for ServerSpec {
    fn from_json(json: &str) -> Result<Self, Misread> {
        let [group_ref, key, resources, heap] = entries(json, ["groupRef", "key", "resources", "heap"])?;
        Ok(Self {
            group_ref: group_ref.required()?,
            key: key.optional()?,
            resources: resources.optional()?,
            heap: heap.optional()?,
        })
    }
}
