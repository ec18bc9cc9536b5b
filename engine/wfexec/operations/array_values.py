"""Writes NumPy's arrays and pandas' frames and series as bytes, and reads them back, with no pickle.

An array is a `.npy` file. The others are `.npz` archives: their arrays, and a JSON description that refers to them.
"""

from __future__ import annotations

import io
import math
import sys
import zipfile
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from wfsl import tagged_json
from wfsl.values import BadValue, TaggedValue, Value, Values

_DESCRIPTION = "description.json"


class Encoder(Protocol):
    """Turns the objects inside an array or a table into values. `ValueEncoder` implements it."""

    def encode(self, item: Any) -> Value: ...

    def without_files(self) -> Encoder: ...

    def binary(self, kind: str, content: bytes, view: Any) -> TaggedValue: ...


def encode(item: Any, encoder: Encoder) -> Value:
    """Turns an object of NumPy or pandas into a value. Raises `BadValue` if it could not be restored exactly."""
    pandas = sys.modules.get("pandas")
    kind = type(item)
    if isinstance(item, np.generic) and item.dtype.kind in "biufSU" and item.dtype != np.longdouble:
        return encoder.encode(item.item())
    if (kind is np.ndarray or isinstance(item, np.generic)) and not item.dtype.hasobject:
        return encoder.binary("array", _npy(item), lambda: _view(item))
    archive = _ArchiveWriter(encoder.without_files())
    if kind in (np.ndarray, np.ma.MaskedArray):
        name = "masked array" if kind is np.ma.MaskedArray else "object array"
        return encoder.binary(name, archive.finish(archive.array(item)), lambda: _view(item))
    if pandas and kind is pandas.DataFrame:
        return encoder.binary("frame", archive.finish(archive.frame(item)), lambda: _rows(item))
    if pandas and kind is pandas.Series:
        return encoder.binary("series", archive.finish(archive.series(item)), lambda: _series_view(item))
    if pandas and isinstance(item, pandas.Index):
        return encoder.binary("index", archive.finish(archive.index(item)), lambda: _view(list(item)))
    if pandas and isinstance(item, pandas.api.extensions.ExtensionArray):
        column = archive.column(pandas.Series(item))
        return encoder.binary("pandas array", archive.finish(column), lambda: _view(list(item)))
    if pandas and (time := _pandas_time(item, pandas)):
        return time
    supported = "a plain array, a `DataFrame` or a `Series`"
    raise BadValue(f"a `{kind.__name__}` cannot be stored; turn it into {supported}, or write it to a file")


def decode(kind: str, content: bytes, to_python: Any) -> Any:
    """Rebuilds an array, a frame or a series from its bytes. `to_python` rebuilds the objects inside it."""
    if kind == "array":
        array = np.load(io.BytesIO(content), allow_pickle=False)
        return array if array.ndim else array[()]
    archive = _ArchiveReader(content, to_python)
    readers = {"frame": archive.frame, "series": archive.series, "index": archive.index, "pandas array": archive.column}
    return readers.get(kind, archive.array)(archive.description)


def kind_of_archive(path: str) -> str:
    """Returns a kind under which `decode` reads this archive, judging by the parts of its description."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = tagged_json.loads(archive.read(_DESCRIPTION))
    except (zipfile.BadZipFile, KeyError):
        raise BadValue("its file is damaged") from None
    marks = {"columns": "frame", "name": "series", "names": "index", "masked": "masked array", "items": "object array"}
    return next((kind for part, kind in marks.items() if part in parts), "pandas array")


def decode_time(kind: str, *details: Any) -> Any:
    pandas = import_module("pandas")
    if kind == "missing value":
        return getattr(pandas, details[0])
    count, unit, *zone = details
    if kind == "pandas timedelta":
        return pandas.Timedelta(np.timedelta64(count, unit))
    moment = pandas.Timestamp(np.datetime64(count, unit))
    return moment.tz_localize("UTC").tz_convert(zone[0]) if zone else moment


def _pandas_time(item: Any, pandas: Any) -> TaggedValue | None:
    if item is pandas.NaT or item is pandas.NA:
        return TaggedValue("missing value", None, ["NaT" if item is pandas.NaT else "NA"])
    if type(item) is pandas.Timedelta:
        return TaggedValue("pandas timedelta", item.total_seconds(), _count_and_unit(item))
    if type(item) is pandas.Timestamp:
        zone = [_zone_name(item.tz)] if item.tz else []
        return TaggedValue("timestamp", item.isoformat(), [*_count_and_unit(item), *zone])
    return None


def _count_and_unit(time: Any) -> list[Value]:
    return [int(time.asm8.astype("int64")), np.datetime_data(time.asm8.dtype)[0]]


def _zone_name(zone: Any) -> str:
    name = str(zone)
    try:
        import_module("pandas").Timestamp(0, tz=name)
    except (KeyError, ValueError, TypeError):
        raise BadValue(f"the time zone {name} has no name; convert to one such as `Europe/Berlin`") from None
    return name


def _npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _view(item: Any) -> Value:
    """Returns the nearest value that JSON has. A missing value, or a number that is not finite, becomes `none`."""
    if isinstance(item, (np.ndarray, np.generic)):
        item = item.astype(str).tolist() if item.dtype.kind in "mM" else item.tolist()
    if isinstance(item, (list, tuple)):
        return [_view(part) for part in item]
    if isinstance(item, float):
        return item if math.isfinite(item) else None
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(item, (bool, int, str)):
        return item
    return item.isoformat() if hasattr(item, "isoformat") else str(item)


def _series_view(series: Any) -> Value:
    """Returns a series as the rows of a table, or as bare values if its index only numbers them.

    Unnamed integers count as row numbers even with gaps, or the form would depend on whether a filter dropped a row.
    """
    if series.index.name is None and series.index.dtype.kind in "iu":
        return _view(list(series))
    is_name_free = series.name is not None and series.name not in list(series.index.names)
    return _rows(series.to_frame(series.name if is_name_free else "value"))


def _rows(frame: Any) -> list[Values]:
    """Returns a frame's rows as records. Each begins with the index, unless that only numbers the rows."""
    if type(frame.index).__name__ != "RangeIndex" or frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    names = list(map(str, frame.columns))
    return [dict(zip(names, _view(row))) for row in frame.itertuples(index=False, name=None)]


class _ArchiveWriter:
    """Builds an archive. Each method adds the arrays of one object, and returns a description of that object."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._arrays: list[bytes] = []

    def finish(self, description: Values) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            # A `ZipInfo` has a fixed date, so equal tables give equal bytes.
            archive.writestr(zipfile.ZipInfo(_DESCRIPTION), tagged_json.dumps(description))
            for number, content in enumerate(self._arrays):
                archive.writestr(zipfile.ZipInfo(f"{number}.npy"), content)
        return file.getvalue()

    def frame(self, frame: Any) -> Values:
        return {
            "index": self.index(frame.index),
            "columns": self.index(frame.columns),
            "data": [self.column(column) for _, column in frame.items()],
            "attrs": self._encoder.encode(frame.attrs),
        }

    def series(self, series: Any) -> Values:
        return {
            "index": self.index(series.index),
            "name": self._encoder.encode(series.name),
            "data": self.column(series),
            "attrs": self._encoder.encode(series.attrs),
        }

    def index(self, index: Any) -> Values:
        pandas = sys.modules["pandas"]
        names = {"names": self._encoder.encode(list(index.names))}
        if isinstance(index, pandas.RangeIndex):
            return names | {"range": [index.start, index.stop, index.step]}
        if isinstance(index, pandas.MultiIndex):
            levels = [self.index(level) for level in index.levels]
            return names | {"levels": levels, "codes": [self.array(np.asarray(codes)) for codes in index.codes]}
        has_frequency = isinstance(index, (pandas.DatetimeIndex, pandas.TimedeltaIndex))
        frequency = index.freqstr if has_frequency else None
        if frequency and pandas.tseries.frequencies.to_offset(frequency) != index.freq:
            raise BadValue(f"the frequency {index.freq} of its index cannot be stored; set the index's `freq` to None")
        return names | {"data": self.column(index), "frequency": frequency}

    def column(self, column: Any) -> Values:
        """Describes the data of a series or an index."""
        pandas = sys.modules["pandas"]
        dtype = column.dtype
        values = column.array
        if isinstance(dtype, np.dtype):
            return self.array(column.to_numpy())
        if isinstance(dtype, pandas.CategoricalDtype):
            categories = self.index(dtype.categories)
            return {"categories": categories, "codes": self.array(values.codes), "ordered": bool(dtype.ordered)}
        if isinstance(dtype, pandas.DatetimeTZDtype):
            return {"utc": self.array(values.tz_convert(None).to_numpy()), "zone": _zone_name(dtype.tz)}
        if isinstance(dtype, pandas.IntervalDtype):
            return {"left": self.column(values.left), "right": self.column(values.right), "closed": dtype.closed}
        if isinstance(dtype, pandas.PeriodDtype):
            return {"ordinals": self.array(values.asi8), "dtype": str(dtype)}
        name = f"string[{dtype.storage}]" if str(dtype) == "string" else str(dtype)
        if isinstance(dtype, pandas.ArrowDtype) and name == "string[pyarrow]":
            name = "utf8[pyarrow]"  # pandas takes the usual name for its own type of strings
        if not _names_dtype(name, dtype):
            raise BadValue(f"a column of the type `{dtype}` cannot be stored; convert it with `astype`")
        return {"objects": self.array(values.to_numpy(dtype=object)), "dtype": name}

    def array(self, array: Any) -> Values:
        if isinstance(array, np.ma.MaskedArray):
            parts = array.data, np.ma.getmaskarray(array), np.asarray(array.fill_value)
            return {"masked": [self.array(part) for part in parts]}
        if array.dtype == object:
            return {"items": self._encoder.encode(array.ravel().tolist()), "shape": list(array.shape)}
        if array.dtype.hasobject:
            raise BadValue(f"an array of the type `{array.dtype}` cannot be stored; convert it with `astype`")
        self._arrays.append(_npy(np.ascontiguousarray(array).reshape(array.shape)))
        return {"array": len(self._arrays) - 1}


def _names_dtype(name: str, dtype: Any) -> bool:
    try:
        return bool(sys.modules["pandas"].api.types.pandas_dtype(name) == dtype)
    except (TypeError, NotImplementedError):
        return False


class _ArchiveReader:
    """Reads an archive. Each method rebuilds what the method of the same name in `_ArchiveWriter` has described."""

    def __init__(self, content: bytes, to_python: Any) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._to_python = to_python
        self.description: Values = tagged_json.loads(self._archive.read(_DESCRIPTION))

    def frame(self, parts: Values) -> Any:
        index = self.index(parts["index"])
        columns = {number: self._series(column) for number, column in enumerate(parts["data"])}
        frame = import_module("pandas").DataFrame(columns, index=range(len(index)))
        frame.index = index
        frame.columns = self.index(parts["columns"])
        frame.attrs = self._to_python(parts["attrs"])
        return frame

    def series(self, parts: Values) -> Any:
        series = self._series(parts["data"])
        series.index = self.index(parts["index"])
        series.name = self._to_python(parts["name"])
        series.attrs = self._to_python(parts["attrs"])
        return series

    def _series(self, column: Values) -> Any:
        values = self.column(column)
        return import_module("pandas").Series(values, dtype=values.dtype)

    def index(self, parts: Values) -> Any:
        pandas = import_module("pandas")
        if "range" in parts:
            index = pandas.RangeIndex(*parts["range"])
        elif "levels" in parts:
            levels = list(map(self.index, parts["levels"]))
            codes = list(map(self.array, parts["codes"]))
            index = pandas.MultiIndex(levels, codes, verify_integrity=False)  # that would recode a level of NaN
        else:
            values = self.column(parts["data"])
            index = pandas.Index(values, dtype=values.dtype, tupleize_cols=False)
            if parts["frequency"]:
                try:
                    index = type(index)(index, freq=parts["frequency"])
                except ValueError:  # another version of pandas has written it, and has other names for some
                    index = type(index)(index, freq="infer")
        index.names = self._to_python(parts["names"])
        return index

    def column(self, parts: Values) -> Any:
        pandas = import_module("pandas")
        if "categories" in parts:
            categories = self.index(parts["categories"])
            return pandas.Categorical.from_codes(self.array(parts["codes"]), categories, parts["ordered"])
        if "zone" in parts:
            return pandas.array(self.array(parts["utc"])).tz_localize("UTC").tz_convert(parts["zone"])
        if "closed" in parts:
            bounds = self.column(parts["left"]), self.column(parts["right"])
            return pandas.arrays.IntervalArray.from_arrays(*bounds, closed=parts["closed"])
        if "ordinals" in parts:
            return pandas.arrays.PeriodArray(self.array(parts["ordinals"]), dtype=parts["dtype"])
        if parts.get("dtype") == "str" and isinstance(pandas.api.types.pandas_dtype("str"), np.dtype):
            return self.array(parts["objects"])  # before version 3, pandas would turn each missing text into "nan"
        if "objects" in parts:
            return pandas.array(self.array(parts["objects"]), dtype=parts["dtype"])
        return self.array(parts)

    def array(self, parts: Values) -> Any:
        if "masked" in parts:
            data, mask, fill_value = map(self.array, parts["masked"])
            return np.ma.MaskedArray(data, mask, fill_value=fill_value)
        if "items" in parts:
            items = self._to_python(parts["items"])
            return np.fromiter(items, dtype=object, count=len(items)).reshape(parts["shape"])
        return np.load(io.BytesIO(self._archive.read(f"{parts['array']}.npy")), allow_pickle=False)
