//! The JSON schema from which the package's types are generated.

use anyhow::Result;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, json_schema};
use serde_json::Value;
use spawngate_core::{answer, api, history, lint, minigame};

/// Every type that JavaScript is given, under `definitions`.
pub fn answers() -> Result<String> {
    let settings = SchemaSettings::draft07().for_serialize().with_transform(RecursiveTransform(absent_for_null));
    let mut generator = settings.into_generator();
    let answers = [
        generator.subschema_for::<answer::Accepted>(),
        generator.subschema_for::<answer::Bounds>(),
        generator.subschema_for::<answer::Canonical>(),
        generator.subschema_for::<answer::Deleted>(),
        generator.subschema_for::<answer::Refusal>(),
        generator.subschema_for::<answer::Stopped>(),
        generator.subschema_for::<answer::Version>(),
        generator.subschema_for::<api::Listing>(),
        generator.subschema_for::<api::WatchEvent>(),
        generator.subschema_for::<history::RestorePoints>(),
        generator.subschema_for::<history::Restored>(),
        generator.subschema_for::<lint::Finding>(),
        generator.subschema_for::<minigame::RoundStarted>(),
    ];
    let definitions = generator.take_definitions(true);
    Ok(serde_json::to_string_pretty(&json_schema!({"title": "Reply", "anyOf": answers, "definitions": definitions}))?)
}

/// An answer leaves out what it does not have, where the schema of an `Option` allows `null`.
fn absent_for_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}
