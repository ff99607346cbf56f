"""Arrow arrays in the layouts that Spark takes. Each value stays the same, or is refused."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as kinds
from pyspark.sql.pandas.types import to_arrow_type

from bowstring import InvalidError, UnsupportedError
from bowstring.spark._types import LIST_TYPES, child_path, spark_type


def convert_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    rows = _convert_struct(batch.to_struct_array(), pa.struct(schema), "")
    return pa.RecordBatch.from_struct_array(rows)


def check_converts(source: pa.Schema, schema: pa.Schema) -> None:
    """Raises what the types alone show to be wrong."""
    _convert_struct(pa.nulls(0, pa.struct(source)), pa.struct(schema), "")


def _convert(array: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    kind = array.type
    if isinstance(kind, pa.Bool8Type):
        return _convert(pc.not_equal(array.storage, 0), goal, column)
    if isinstance(kind, pa.BaseExtensionType):
        return _convert(array.storage, goal, column)
    if kinds.is_dictionary(kind):
        return _convert(array.dictionary, goal, column).take(array.indices)
    if kinds.is_run_end_encoded(kind):
        return _convert_runs(array, goal, column)
    if kinds.is_struct(kind) and kinds.is_struct(goal):
        return _convert_struct(array, goal, column)
    if kinds.is_map(kind) and kinds.is_map(goal):
        return _convert_map(array, goal, column)
    if isinstance(kind, LIST_TYPES) and not kinds.is_map(kind) and kinds.is_list(goal):
        items = _convert_field(array.flatten(), goal.value_field, column)
        return pa.ListArray.from_arrays(_offsets(array), items, goal, mask=_nulls(array))
    return _convert_scalars(array, goal, column)


def _convert_field(array: pa.Array, goal: pa.Field, column: str, null_parents: int = 0) -> pa.Array:
    converted = _convert(array, goal.type, column)
    # Spark would read such a null as a zero.
    if not goal.nullable and converted.null_count > null_parents:
        raise InvalidError(f"column {column!r} has a null, which its Spark type forbids")
    return converted


def _convert_runs(array: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    first, count = array.find_physical_offset(), array.find_physical_length()
    values = _convert(array.values.slice(first, count), goal, column)
    if len(array) == 0:
        return values
    # pyarrow decodes only runs of flat values, so it is given runs of positions.
    runs = pa.RunEndEncodedArray.from_arrays(array.run_ends.slice(first, count), range(count))
    return values.take(pc.run_end_decode(runs.slice(array.offset, len(array))))


def _convert_struct(array: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    members = []
    for field in goal:
        path = child_path(column, field.name)
        index = array.type.get_field_index(field.name)
        if index < 0:
            raise InvalidError(f"column {path!r} is missing, or occurs more than once")
        member = _under(array, array.field(index), field.type, path)
        members.append(_convert_field(member, field, path, array.null_count))
    if not members:
        return array.cast(goal)
    return pa.StructArray.from_arrays(members, fields=list(goal), mask=_nulls(array))


def _under(parent: pa.Array, member: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    """The member, null wherever its parent is: what is stored there can be anything."""
    if parent.null_count == 0 or kinds.is_null(member.type):
        return member
    if kinds.is_run_end_encoded(getattr(member.type, "storage_type", member.type)):
        member = _convert(member, goal, column)  # Runs have no validity to merge with.
    return pa.StructArray.from_arrays([member], [""], mask=_nulls(parent)).flatten()[0]


def _convert_map(array: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    lists = array.view(pa.list_(array.type.field(0)))
    keys, items = lists.flatten().flatten()
    keys = _convert_field(keys, goal.key_field, column)
    items = _convert_field(items, goal.item_field, column)
    return pa.MapArray.from_arrays(_offsets(lists), keys, items, goal, mask=_nulls(array))


def _offsets(lists: pa.Array) -> pa.Array:
    """The offsets into `lists.flatten()`, which leaves out the items of null lists."""
    lengths = pc.list_value_length(lists).fill_null(0).cast(pa.int32())
    return pc.cumulative_sum_checked(pa.concat_arrays([pa.array([0], pa.int32()), lengths]))


def _nulls(array: pa.Array) -> pa.Array | None:
    return array.is_null() if array.null_count else None


def _convert_scalars(array: pa.Array, goal: pa.DataType, column: str) -> pa.Array:
    kind = array.type
    if kinds.is_null(kind):
        return pa.nulls(len(array), goal)
    if not _can_be_read_as(kind, goal, column):
        raise UnsupportedError(f"column {column!r} has the type {kind}, not {goal}")
    try:
        if kinds.is_decimal(kind) or kinds.is_time(kind):
            array.validate(full=True)  # Too many digits, or not a time of day.
        if kinds.is_time(goal):
            array = array.cast(pa.time64("us"))  # Spark is given nanoseconds, but keeps less.
        if kinds.is_large_string(kind) or kinds.is_large_binary(kind):
            array = pa.concat_arrays([array])  # A slice may start beyond 32-bit offsets.
        return array.cast(goal)
    except pa.ArrowInvalid as error:
        raise InvalidError(
            f"column {column!r} has a value that Spark cannot hold: {error}"
        ) from None


def _can_be_read_as(kind: pa.DataType, goal: pa.DataType, column: str) -> bool:
    if kinds.is_integer(kind) and kinds.is_integer(goal):
        return True
    if kinds.is_floating(kind) and goal == pa.float64():
        return True
    if kinds.is_temporal(kind) and getattr(kind, "unit", None) == "ns" and goal == pa.int64():
        return True
    return bool(goal == to_arrow_type(spark_type(kind, column), timezone="UTC"))
