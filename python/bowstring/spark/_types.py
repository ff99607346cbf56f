"""The Spark type for each Arrow type."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
from pyarrow import types as kinds
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import is_variant

from bowstring import UnsupportedError

_MAX_DIGITS = 38

_PLAIN: dict[pa.DataType, sql.DataType] = {
    pa.null(): sql.NullType(),
    pa.bool_(): sql.BooleanType(),
    pa.int8(): sql.ByteType(),
    pa.int16(): sql.ShortType(),
    pa.int32(): sql.IntegerType(),
    pa.int64(): sql.LongType(),
    pa.uint8(): sql.ShortType(),
    pa.uint16(): sql.IntegerType(),
    pa.uint32(): sql.LongType(),
    pa.uint64(): sql.DecimalType(20, 0),
    pa.float16(): sql.FloatType(),
    pa.float32(): sql.FloatType(),
    pa.float64(): sql.DoubleType(),
    pa.string(): sql.StringType(),
    pa.large_string(): sql.StringType(),
    pa.string_view(): sql.StringType(),
    pa.binary(): sql.BinaryType(),
    pa.large_binary(): sql.BinaryType(),
    pa.binary_view(): sql.BinaryType(),
    pa.date32(): sql.DateType(),
    pa.date64(): sql.DateType(),
}

LIST_TYPES = (
    pa.ListType,
    pa.LargeListType,
    pa.ListViewType,
    pa.LargeListViewType,
    pa.FixedSizeListType,
)


def spark_struct(fields: Iterable[pa.Field], parent: str = "") -> sql.StructType:
    """Every field is nullable, as in Spark's own file sources."""
    struct = sql.StructType(
        [sql.StructField(f.name, spark_type(f.type, child_path(parent, f.name))) for f in fields]
    )
    for name, count in Counter(struct.names).items():
        if count > 1:
            raise UnsupportedError(f"column {child_path(parent, name)!r} occurs {count} times")
    return struct


def spark_type(kind: pa.DataType, column: str) -> sql.DataType:
    if isinstance(kind, pa.Bool8Type):
        return sql.BooleanType()
    if isinstance(kind, pa.BaseExtensionType):
        return spark_type(kind.storage_type, column)
    if kinds.is_dictionary(kind) or kinds.is_run_end_encoded(kind):
        return spark_type(kind.value_type, column)
    if kinds.is_map(kind):
        return sql.MapType(spark_type(kind.key_type, column), spark_type(kind.item_type, column))
    if isinstance(kind, LIST_TYPES):
        return sql.ArrayType(spark_type(kind.value_type, column))
    if kinds.is_struct(kind):
        return sql.VariantType() if is_variant(kind) else spark_struct(kind, column)
    scalar = _scalar_type(kind)
    if scalar is None:
        raise UnsupportedError(f"column {column!r} has the type {kind}, which Spark cannot take")
    return scalar


def child_path(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


def _scalar_type(kind: pa.DataType) -> sql.DataType | None:
    if kinds.is_decimal(kind):
        # Spark wants a scale between 0 and the precision.
        scale = max(kind.scale, 0)
        digits = max(kind.precision - kind.scale, 0) + scale
        return sql.DecimalType(digits, scale) if digits <= _MAX_DIGITS else None
    if kinds.is_timestamp(kind):
        return sql.TimestampType() if kind.tz else sql.TimestampNTZType()
    if kinds.is_duration(kind):
        return sql.DayTimeIntervalType()
    if kinds.is_time(kind):
        return sql.TimeType()
    if kinds.is_fixed_size_binary(kind):
        return sql.BinaryType()
    return _PLAIN.get(kind)
