//! Reads the spec types from JSON, with errors that name the field.
//!
//! Derived readers would add 60 KB to the module, and would take a list where a mapping belongs.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{
    EnvVar, GroupSpec, GroupType, ImageKind, MemberResources, NetworkDefaults, NetworkSpec, Reference, ResourceList,
    Resources, ServerSpec,
};
use crate::Quantity;
use crate::access::ApiAccess;
use crate::json::{Document, Json};
use crate::objects::Readable;
use crate::text::Printable;

/// Reads an object's `spec`.
#[inline(never)]
pub(crate) fn read_spec<T: FromJson>(spec: Option<Json<'_>>) -> Readable<T> {
    T::from_json(spec.ok_or("spec is required")?).map_err(|Misread(rest)| format!("spec{rest}").into())
}

pub(crate) trait FromJson: Sized {
    fn from_json(json: Json<'_>) -> Result<Self, Misread>;
}

/// The end of a sentence whose start is the path of the value. Each level above puts its key in front.
pub(crate) struct Misread(String);

impl Misread {
    fn expected(what: &str, json: Json<'_>) -> Self {
        Self(format!(" must be {what}, not {json}"))
    }

    fn under(self, key: &str) -> Self {
        Self(format!(".{}{}", Printable::cut(key, 80), self.0))
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'static str,
    json: Option<Json<'a>>,
}

impl Entry<'_> {
    fn optional<T: FromJson>(self) -> Result<Option<T>, Misread> {
        self.json.map(T::from_json).transpose().map_err(|misread| misread.under(self.key))
    }

    fn required<T: FromJson>(self) -> Result<T, Misread> {
        self.optional()?.ok_or_else(|| Misread(" is required".to_owned()).under(self.key))
    }
}

fn entries<'a, const N: usize>(json: Json<'a>, keys: [&'static str; N]) -> Result<[Entry<'a>; N], Misread> {
    let mut values = [None; N];
    fill(json, &keys, &mut values)?;
    let mut values = values.into_iter();
    Ok(keys.map(|key| Entry { key, json: values.next().flatten() }))
}

fn fill<'a>(json: Json<'a>, keys: &[&str], values: &mut [Option<Json<'a>>]) -> Result<(), Misread> {
    if !json.is_mapping() {
        return Err(Misread::expected("a mapping", json));
    }
    json.pick_into(keys, values).map_or(Ok(()), |(key, _)| Err(Misread(" is given twice".to_owned()).under(key)))
}

/// An unquoted number or boolean is read as it is written. `lint` says where the API server wants quotes.
impl FromJson for String {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        json.text().map(Into::into).ok_or_else(|| Misread::expected("a string", json))
    }
}

impl FromJson for u32 {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let number = json.whole().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| Misread::expected("a whole number from 0 up, without quotes", json))
    }
}

impl FromJson for Quantity {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        Self::in_manifest(json).map_err(|why| Misread(format!(": {why}")))
    }
}

impl FromJson for GroupType {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let known = [Self::OnDemand, Self::Ephemeral, Self::Minigame, Self::Persistent]
            .into_iter()
            .find(|known| Some(known.name()) == json.string());
        known.ok_or_else(|| Misread::expected("OnDemand, Ephemeral, Minigame or Persistent", json))
    }
}

impl FromJson for ImageKind {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let known =
            [Self::Spawnery, Self::Itzg, Self::Plain].into_iter().find(|known| Some(known.name()) == json.string());
        known.ok_or_else(|| Misread::expected("Spawnery, Itzg or Plain", json))
    }
}

impl FromJson for ApiAccess {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        match json.string() {
            Some("OwnKey") => Ok(Self::OwnKey),
            Some("AllKeys") => Ok(Self::AllKeys),
            _ => Err(Misread::expected("OwnKey or AllKeys", json)),
        }
    }
}

impl FromJson for Reference {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [name] = entries(json, ["name"])?;
        Ok(Self { name: name.required()? })
    }
}

impl FromJson for ResourceList {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let mut list = Self::default();
        fill(json, &[], &mut [])?;
        for (name, value) in json.entries().filter(|(_, value)| !value.is_null()) {
            let mut insert = |quantity| list.insert(name, quantity).map_err(|why| Misread(why.to_owned()));
            Quantity::from_json(value).and_then(&mut insert).map_err(|misread| misread.under(name))?;
        }
        Ok(list)
    }
}

impl FromJson for Resources {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [requests, limits] = entries(json, ["requests", "limits"])?;
        Ok(Self { requests: requests.optional()?.unwrap_or_default(), limits: limits.optional()?.unwrap_or_default() })
    }
}

impl FromJson for MemberResources {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [max, non_heap] = entries(json, ["max", "nonHeap"])?;
        Ok(Self { max: max.required()?, non_heap: non_heap.optional()? })
    }
}

impl FromJson for Vec<EnvVar> {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let variable = |json| {
            let [name, value] = entries(json, ["name", "value"])?;
            Ok(EnvVar { name: name.required()?, value: value.optional()? })
        };
        if !json.is_list() {
            return Err(Misread::expected("a list", json));
        }
        let mut env = Self::new();
        for (index, item) in json.items().enumerate() {
            env.push(variable(item).map_err(|Misread(rest)| Misread(format!("[{index}]{rest}")))?);
        }
        Ok(env)
    }
}

impl FromJson for NetworkDefaults {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [resources] = entries(json, ["resources"])?;
        Ok(Self { resources: resources.optional()? })
    }
}

impl FromJson for NetworkSpec {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [defaults] = entries(json, ["defaults"])?;
        Ok(Self { defaults: defaults.optional()? })
    }
}

impl FromJson for GroupSpec {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let keys = [
            "networkRef",
            "type",
            "image",
            "imageKind",
            "maxInstances",
            "resources",
            "memberResources",
            "env",
            "apiAccess",
        ];
        let [network_ref, group_type, image, image_kind, max_instances, resources, member_resources, env, api_access] =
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
            api_access: api_access.optional()?,
            in_bucket: json.get("storage").and_then(|storage| storage.get("backend")?.string()) == Some("ObjectStore"),
        })
    }
}

impl FromJson for ServerSpec {
    fn from_json(json: Json<'_>) -> Result<Self, Misread> {
        let [group_ref, key, resources, heap] = entries(json, ["groupRef", "key", "resources", "heap"])?;
        Ok(Self {
            group_ref: group_ref.required()?,
            key: key.optional()?,
            resources: resources.optional()?,
            heap: heap.optional()?,
        })
    }
}

/// A type that embeds one of these reads it just as the rules do.
macro_rules! deserialize_as_the_rules_do {
    ($($type:ty),*) => {$(
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let raw = Box::<RawValue>::deserialize(deserializer)?;
                let document = Document::request(raw.get().as_bytes()).map_err(D::Error::custom)?;
                Self::from_json(document.root()).map_err(|Misread(rest)| D::Error::custom(format_args!("value{rest}")))
            }
        }
    )*};
}

deserialize_as_the_rules_do!(Reference, GroupType, ImageKind, Resources, MemberResources);
