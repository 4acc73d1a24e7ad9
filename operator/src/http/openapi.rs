//! The API's OpenAPI document, from its routes and the core's types.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use spawngate_core::RULES_VERSION;
use spawngate_core::answer::{Accepted, Bounds, Deleted, Refusal, Stopped};
use spawngate_core::api::{Call, Listing, Op, WatchEvent};
use spawngate_core::history::{HistoryCall, RestorePoints, Restored};
use spawngate_core::minigame::{RoundCall, RoundStarted};

use super::route::Route;

/// The document, in OpenAPI 3.1.
pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut types = settings.into_generator();
    let with_ok = |ok: bool, schema: Value| json!({"allOf": [{"type": "object", "required": ["ok"], "properties": {"ok": {"const": ok}}}, schema]});
    let content = |media_type: &str, schema: Value| json!({media_type: {"schema": schema}});
    let refusal = content("application/json", with_ok(false, types.subschema_for::<Refusal>().into()));
    let mut paths = json!({});
    for route in Route::all() {
        let (summary, schema): (_, Value) = match route {
            Route::Decide(Op::Start) => {
                ("Start a key, or with dryRun, only decide", types.subschema_for::<Accepted>().into())
            }
            Route::Decide(Op::Resolve) => {
                ("The sizes that a start would get", types.subschema_for::<Accepted>().into())
            }
            Route::Decide(Op::Bounds) => ("The range of each option", types.subschema_for::<Bounds>().into()),
            Route::Decide(Op::Stop) => ("Stop a server, and keep its world", types.subschema_for::<Stopped>().into()),
            Route::Decide(Op::Delete) => {
                ("Stop a key, and delete its world for good", types.subschema_for::<Deleted>().into())
            }
            Route::Round => ("Start a round of a minigame", types.subschema_for::<RoundStarted>().into()),
            Route::RestorePoints => {
                ("The generations that a world keeps", types.subschema_for::<RestorePoints>().into())
            }
            Route::Restore => ("Put a stopped world back to one of them", types.subschema_for::<Restored>().into()),
            Route::Servers => ("List servers, and worlds", types.subschema_for::<Listing>().into()),
            Route::Watch => ("Follow servers, one event a line", types.subschema_for::<WatchEvent>().into()),
            Route::OpenApi => ("This document", json!({"type": "object"})),
            Route::Snapshot => {
                let properties = json!({"rulesVersion": {"type": "string"}, "objects": {"type": "array", "items": {"type": "object"}}});
                (
                    "The objects that a pre-check needs",
                    json!({"type": "object", "required": ["rulesVersion", "objects"], "properties": properties}),
                )
            }
        };
        let answer = match route {
            Route::Watch => content("application/x-ndjson", schema),
            Route::OpenApi => content("application/json", schema),
            _ => content("application/json", with_ok(true, schema)),
        };
        let parameter = |&name: &&str| json!({"name": name, "in": "query", "schema": {"type": if matches!(name, "full" | "worlds") { "boolean" } else { "string" }}});
        let mut operation = json!({
            "operationId": route.name().trim_end_matches(".json"),
            "summary": summary,
            "parameters": route.parameters().iter().map(parameter).collect::<Vec<_>>(),
            "responses": {"200": {"description": "Accepted", "content": answer}, "default": {"description": "Not accepted", "content": refusal}},
        });
        let body = match route {
            Route::Decide(_) => Some(types.subschema_for::<Call>()),
            Route::Round => Some(types.subschema_for::<RoundCall>()),
            Route::RestorePoints | Route::Restore => Some(types.subschema_for::<HistoryCall>()),
            _ => None,
        };
        if let Some(body) = body {
            operation["requestBody"] = json!({"required": true, "content": content("application/json", body.into())});
        }
        paths[format!("/v1/{}", route.name())] = json!({route.method().as_str().to_lowercase(): operation});
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Spawngate", "version": RULES_VERSION, "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"}},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": types.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}
