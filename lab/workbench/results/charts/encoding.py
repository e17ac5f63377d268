"""A figure as the JSON that plotly.js reads, with its arrays of numbers packed."""

from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plotly.io import to_json


def figure_json(figure: dict[str, Any]) -> str:
    """plotly.py packs arrays only for a `Figure`, and writes a dict's out in decimals."""
    return str(to_json(figure | {"data": list(map(_packed, figure["data"]))}, validate=False))


def _packed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _packed(each) for key, each in value.items()}
    is_numbers = isinstance(value, np.ndarray) and value.size and value.dtype.kind in "fiu"
    return _typed_array(value) if is_numbers else value


def _typed_array(numbers: NDArray[Any]) -> dict[str, str]:
    kind = f"{numbers.dtype.kind}{numbers.dtype.itemsize}"
    if kind in ("i8", "u8"):  # plotly.js has no 64-bit integers.
        kind = "i4" if np.abs(numbers).max() < 2**31 else "f8"
    packed = {"dtype": kind, "bdata": b64encode(numbers.astype(f"<{kind}").tobytes()).decode()}
    return packed | {"shape": ", ".join(map(str, numbers.shape))} if numbers.ndim > 1 else packed
