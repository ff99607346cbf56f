"""What NumPy gets when it is handed a Series."""

from typing import Any

import numpy as np

from bowstring._core import Series


def as_array(series: Series, dtype: Any, copy: bool | None) -> Any:
    values = series.to_numpy()
    is_masked = isinstance(values, np.ma.MaskedArray)
    is_shared = not is_masked and not values.flags.writeable
    is_shared = is_shared and (dtype is None or values.dtype == dtype)
    if copy is False and not is_shared and len(series) > 0:
        raise ValueError(f"column {series.name!r} cannot be given to NumPy without a copy")
    if is_masked:
        # NumPy would drop the mask, and show whatever is stored under the nulls.
        values = np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    return np.array(values, dtype) if copy and is_shared else np.asarray(values, dtype)
