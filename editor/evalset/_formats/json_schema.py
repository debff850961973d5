"""Makes the JSON Schema of each format from its pydantic shapes."""

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalset._formats.shapes import LegacySet, V1Set
from evalset._json.values import JsonObject
from evalset._model.messages import Format


class _SdkSchemaGenerator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        """Use `anyOf`, because `oneOf` would refuse a message that fits both roles."""
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        """Accept either spelling of a key that has two."""
        result = super().typed_dict_schema(schema)
        for name, field in schema["fields"].items():
            alias = field.get("validation_alias", name)
            if alias == name:
                continue
            result["properties"][name] = result["properties"][alias]
            if alias in result.get("required", ()):
                result["required"].remove(alias)
                either = {"anyOf": [{"required": [alias]}, {"required": [name]}]}
                result.setdefault("allOf", []).append(either)
        return result


def json_schema(format: Format) -> JsonObject:
    shape = V1Set if format == "v1" else LegacySet
    adapter: TypeAdapter[object] = TypeAdapter(shape)
    schema = adapter.json_schema(schema_generator=_SdkSchemaGenerator)
    title = f"UiPath evaluation set ({format})"
    del schema["title"]  # This is the name of the class.
    return {"$schema": _SdkSchemaGenerator.schema_dialect, "title": title, **schema}
