//! JSON Schemas of Rust types, for the OpenAPI description.

use std::collections::btree_map::{BTreeMap, Entry};

use serde_json::{Map, Value as Json, json};

/// The named schemas met so far.
pub(super) type Components = BTreeMap<&'static str, Json>;

/// A type that can say what its JSON looks like.
pub(super) trait Described {
    /// Whether a request may leave it out.
    const OPTIONAL: bool = false;

    fn schema(components: &mut Components) -> Json;
}

/// One key of an object, or one parameter.
pub(super) struct Property {
    pub name: &'static str,
    pub about: &'static str,
    pub required: bool,
    pub schema: Json,
}

pub(super) fn object(properties: Vec<Property>) -> Json {
    let required: Vec<_> = properties.iter().filter(|found| found.required).map(|found| found.name).collect();
    let entry = |Property { name, about, mut schema, .. }| {
        if !about.is_empty() {
            schema["description"] = about.trim().into();
        }
        (name.to_owned(), schema)
    };
    let properties: Map<_, _> = properties.into_iter().map(entry).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// Refers to a named schema, building it on first use. It may refer to itself.
pub(super) fn named(name: &'static str, components: &mut Components, build: fn(&mut Components) -> Json) -> Json {
    if let Entry::Vacant(place) = components.entry(name) {
        place.insert(Json::Null);
        let schema = build(components);
        components.insert(name, schema);
    }
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// Gives types a fixed schema.
macro_rules! plain {
    ($($($kind:ty),+ => $schema:tt;)+) => {$($(
        impl $crate::api::schema::Described for $kind {
            fn schema(_: &mut $crate::api::schema::Components) -> serde_json::Value {
                serde_json::json!($schema)
            }
        }
    )+)+};
}
pub(super) use plain;

/// Describes a struct that is sent. The compiler checks each field's name and type. Those after `;` may be absent.
macro_rules! view {
    ($($name:ident {
        $($field:ident $(as $key:literal)?: $kind:ty),* $(; $($sparse:ident: $sparse_kind:ty),+)?
    })+) => {$(
        impl $crate::api::schema::Described for $name {
            fn schema(components: &mut $crate::api::schema::Components) -> serde_json::Value {
                use $crate::api::schema::{Described, Property, named, object};
                $(let _: fn(&$name) -> &$kind = |view| &view.$field;)*
                $($(let _: fn(&$name) -> &$sparse_kind = |view| &view.$sparse;)+)?
                named(stringify!($name), components, |components| object(vec![
                    $(Property {
                        name: [$($key,)? stringify!($field)][0],
                        about: "",
                        required: true,
                        schema: <$kind as Described>::schema(components),
                    },)*
                    $($(Property {
                        name: stringify!($sparse),
                        about: "",
                        required: false,
                        schema: <$sparse_kind as Described>::schema(components),
                    },)+)?
                ]))
            }
        }
    )+};
}
pub(super) use view;

plain! {
    String => {"type": "string"};
    bool => {"type": "boolean"};
    u32, u64, usize => {"type": "integer", "minimum": 0, "maximum": (Self::MAX)};
}

impl<T: Described> Described for Option<T> {
    const OPTIONAL: bool = true;

    fn schema(components: &mut Components) -> Json {
        json!({"anyOf": [T::schema(components), {"type": "null"}]})
    }
}

impl<T: Described> Described for Vec<T> {
    fn schema(components: &mut Components) -> Json {
        json!({"type": "array", "items": T::schema(components)})
    }
}

impl<T: Described> Described for Box<T> {
    fn schema(components: &mut Components) -> Json {
        T::schema(components)
    }
}
