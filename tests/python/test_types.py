"""DataType, Field and Schema."""

import pickle

import pyarrow as pa
import pytest

import bowstring as bow

TYPES = [
    pa.null(),
    pa.uint16(),
    pa.decimal256(40, -2),
    pa.timestamp("us", "Europe/Oslo"),
    pa.binary(3),
    pa.large_list(pa.field("x", pa.string_view(), nullable=False)),
    pa.list_(pa.int8(), 2),
    pa.map_(pa.string(), pa.int8(), keys_sorted=True),
    pa.struct([("a b", pa.int8()), ("", pa.bool_())]),
    pa.dense_union([pa.field("a", pa.int8())], [5]),
    pa.dictionary(pa.uint8(), pa.string(), ordered=True),
    pa.run_end_encoded(pa.int16(), pa.float32()),
    pa.uuid(),
]


@pytest.mark.parametrize("foreign", TYPES, ids=str)
def test_a_type_survives_export_printing_and_pickling(foreign):
    kind = bow.DataType(foreign)
    assert pa.field(kind).type == foreign
    for twin in bow.DataType(str(kind)), pickle.loads(pickle.dumps(kind)):
        assert twin == kind
        assert hash(twin) == hash(kind)
        assert pa.field(twin).type == foreign
    assert [other for other in TYPES if bow.DataType(other) == kind] == [foreign]


@pytest.mark.parametrize(
    ("foreign", "expected"),
    [
        (pa.int8(), {}),
        (pa.timestamp("ms", "UTC"), {"unit": "ms", "timezone": "UTC"}),
        (pa.duration("s"), {"unit": "s"}),
        (pa.decimal128(9, 0), {"precision": 9, "scale": 0}),
        (pa.list_(pa.int8(), 3), {"size": 3, "value_type": "int8"}),
        (pa.run_end_encoded(pa.int16(), pa.int8()), {"value_type": "int8"}),
        (pa.dictionary(pa.uint8(), pa.int16()), {"index_type": "uint8", "value_type": "int16"}),
        (pa.uuid(), {"size": 16, "extension_name": "arrow.uuid"}),
    ],
    ids=str,
)
def test_parameters_are_none_where_they_do_not_apply(foreign, expected):
    kind = bow.DataType(foreign)
    names = [
        "unit",
        "timezone",
        "precision",
        "scale",
        "size",
        "index_type",
        "value_type",
        "extension_name",
    ]
    found = {name: getattr(kind, name) for name in names if getattr(kind, name) is not None}
    assert {name: getattr(value, "name", value) for name, value in found.items()} == expected


def test_a_type_knows_its_name_format_and_children():
    kind = bow.DataType("struct<a: timestamp[us, tz=UTC] not null>")
    assert (kind.name, kind.format) == ("struct", "+s")
    assert [(f.name, f.nullable, f.type.format) for f in kind.fields] == [("a", False, "tsu:UTC")]


def test_a_fields_type_drops_all_but_extension_metadata():
    field = bow.Field("id", pa.uuid(), nullable=False, metadata={"PARQUET:field_id": "4"})
    assert (field.name, field.nullable, field.field_id) == ("id", False, 4)
    assert field.extension_name == "arrow.uuid"
    assert field.type == bow.DataType(pa.uuid())
    assert b"PARQUET:field_id" not in field.type.metadata
    assert pa.field(field.type).nullable


def test_a_field_from_text_or_another_field():
    field = bow.Field("id: int64 not null")
    assert field == bow.Field(pa.field("id", pa.int64(), nullable=False))
    assert field != bow.Field(field, nullable=True)
    assert field != bow.Field("other", field)
    assert (field.field_id, field.extension_name, field.metadata) == (None, None, {})
    assert repr(field) == "Field('id: int64 not null')"


def test_new_metadata_replaces_a_fields_entry_of_the_same_key():
    field = bow.Field("a", "int8", metadata={"k": "old", b"\xff": b"\0"})
    assert bow.Field(field, metadata={"k": "new"}).metadata == {b"k": b"new", b"\xff": b"\0"}


@pytest.mark.parametrize(
    "fields",
    [
        "a: int8, b: string",
        {"a": "int8", "b": pa.string()},
        [("a", "int8"), bow.Field("b", "string")],
        ["a: int8", pa.field("b", pa.string())],
        pa.schema([("a", pa.int8()), ("b", pa.string())]),
        pa.struct([("a", pa.int8()), ("b", pa.string())]),
    ],
)
def test_the_ways_to_make_a_schema_agree(fields):
    schema = bow.Schema(fields, metadata={"k": "v"})
    assert schema == bow.Schema("a: int8, b: string")
    assert (schema.names, len(schema), schema.metadata) == (["a", "b"], 2, {b"k": b"v"})
    assert schema.types == [bow.DataType("int8"), bow.DataType("string")]
    assert list(schema) == schema.fields == [schema["a"], schema[-1]]
    assert ["a" in schema, "c" in schema, 0 in schema] == [True, False, False]
    twin = pickle.loads(pickle.dumps(schema))
    assert twin == schema
    assert pa.schema(twin).equals(pa.schema(schema), check_metadata=True)


def test_a_schemas_repr_makes_it_again():
    schema = bow.Schema({"a b": "list<int8>", "it's": "string"})
    assert eval(repr(schema), vars(bow).copy()) == schema


@pytest.mark.parametrize(
    ("make", "error", "text"),
    [
        (lambda: bow.DataType("int7"), bow.ArrowError, "int7"),
        (lambda: bow.DataType("int8\0x"), bow.InvalidError, "NUL"),
        (lambda: bow.DataType(int), TypeError, "__arrow_c_schema__"),
        (lambda: bow.Field(1, "int8"), TypeError, "name must be a str"),
        (lambda: bow.Field("a", "int8", metadata={"k": 1}), TypeError, "str or bytes"),
        (lambda: bow.Field("a", "int8", metadata="k"), TypeError, "mapping"),
        (lambda: bow.Schema(pa.int8()), TypeError, "struct"),
        (lambda: bow.Schema(["a: int8", 5]), TypeError, "not int"),
        (lambda: bow.Schema("a: int8")["b"], KeyError, "b"),
        (lambda: bow.Schema("a: int8")[1], IndexError, "1"),
    ],
)
def test_bad_arguments_are_named(make, error, text):
    with pytest.raises(error, match=text):
        make()
