//! What a form needs in order to offer a group and draw its sizes.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use spawngate_core::spec::{GroupType, MemberResources};
use spawngate_core::{Kind, Quantity};
use wasm_bindgen::prelude::wasm_bindgen;

/// A ServerGroup.
#[wasm_bindgen(getter_with_clone)]
pub struct Group {
    /// Its name.
    #[wasm_bindgen(readonly)]
    pub name: String,
    /// Its namespace, if it names one.
    #[wasm_bindgen(readonly)]
    pub namespace: Option<String>,
    /// Whether it has keys to start.
    #[wasm_bindgen(readonly, js_name = onDemand)]
    pub on_demand: bool,
    /// Its `memberResources.max.memory`.
    #[wasm_bindgen(readonly, js_name = maxMemory)]
    pub max_memory: Option<String>,
}

/// The groups in a JSON array of objects, in their order.
#[wasm_bindgen]
pub fn groups(objects: &[u8]) -> Vec<Group> {
    spawngate_core::essentials(objects).iter().filter_map(|object| group(object)).collect()
}

/// A quantity in whole MiB, rounded down.
#[wasm_bindgen]
#[expect(clippy::cast_precision_loss, reason = "2^63 bytes are 2^43 MiB")]
pub fn mebibytes(quantity: &str) -> Option<f64> {
    quantity.parse::<Quantity>().ok().map(|quantity| quantity.mebibytes() as f64)
}

/// A quantity in whole thousandths, rounded down.
#[wasm_bindgen]
#[expect(clippy::cast_precision_loss, reason = "it is exact up to nine trillion cores")]
pub fn millis(quantity: &str) -> Option<f64> {
    quantity.parse::<Quantity>().ok().map(|quantity| quantity.millis() as f64)
}

type Mapping = BTreeMap<String, Box<RawValue>>;

fn group(object: &str) -> Option<Group> {
    let object: Mapping = serde_json::from_str(object).ok()?;
    field::<String>(&object, "kind").filter(|kind| kind == Kind::Group.name())?;
    let metadata: Mapping = field(&object, "metadata")?;
    let spec: Mapping = field(&object, "spec").unwrap_or_default();
    let max_memory = field::<MemberResources>(&spec, "memberResources").and_then(|member| member.max.memory);
    Some(Group {
        name: field(&metadata, "name")?,
        namespace: field(&metadata, "namespace"),
        on_demand: field(&spec, "type") == Some(GroupType::OnDemand),
        max_memory: max_memory.map(|max| max.to_string()),
    })
}

/// A group with a field that cannot be read is still listed: a decision on it says what is wrong.
fn field<T: DeserializeOwned>(mapping: &Mapping, key: &str) -> Option<T> {
    serde_json::from_str(mapping.get(key)?.get()).ok()
}
