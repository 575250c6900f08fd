"""Writes small FlatGraph files as ND4J lays them out, for the example and the tests."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from numpy.typing import ArrayLike

CUSTOM = 21
_CONSTANT, _RESULT, _PLACEHOLDER = 1, 2, 3
_CODES = {"bool": 1, "float16": 3, "float32": 5, "float64": 6, "int32": 9, "int64": 10, "uint8": 11}
_FLAGS = {1: 0x80000, 3: 0x1000, 5: 0x2000, 6: 0x4000, 9: 0x20000, 10: 0x40000, 11: 0x808000}


class GraphWriter:
    """Values are known by name. A node may read one that is added later."""

    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()
        self._ids: dict[str, int] = {}
        self._variables: list[int] = []
        self._nodes: list[int] = []

    def placeholder(self, name: str, dtype: str, shape: Sequence[int]) -> str:
        return self._variable(name, dtype, _PLACEHOLDER, {3: self._numbers(shape, "<i8")})

    def constant(self, name: str, value: ArrayLike) -> str:
        array = np.asarray(value)
        return self._variable(name, array.dtype.name, _CONSTANT, {4: self._array(array)})

    def node(
        self,
        name: str,
        op: str,
        inputs: Sequence[str],
        *,
        op_type: int = CUSTOM,
        number: int = 0,
        dtype: str = "float32",
        floats: Sequence[float] = (),
        integers: Sequence[int] = (),
        bools: Sequence[bool] = (),
        dimensions: Sequence[int] = (),
        scalar: ArrayLike | None = None,
    ) -> str:
        offsets = {
            1: self._builder.CreateString(name),
            6: self._tables([self._pair(each) for each in inputs]),
            8: self._numbers(floats, "<f8"),
            9: self._numbers(integers, "<i8"),
            10: self._numbers(bools, "u1"),
            11: self._numbers(dimensions, "<i4"),
            16: self._builder.CreateString(op),
        }
        if scalar is not None:
            offsets[18] = self._array(np.asarray(scalar))
        scalars = {0: ("Int32", self._id(name)), 2: ("Int8", op_type), 3: ("Int64", number)}
        self._nodes.append(self._table(offsets, scalars))
        return self._variable(name, dtype, _RESULT, {})

    def to_bytes(self) -> bytes:
        graph = self._table({1: self._tables(self._variables), 2: self._tables(self._nodes)}, {})
        self._builder.Finish(graph)
        return bytes(self._builder.Output())

    def _id(self, name: str) -> int:
        return self._ids.setdefault(name, len(self._ids) + 1)

    def _pair(self, name: str) -> int:
        return self._table({}, {0: ("Int32", self._id(name))})

    def _variable(self, name: str, dtype: str, kind: int, offsets: dict[int, int]) -> str:
        offsets |= {0: self._pair(name), 1: self._builder.CreateString(name)}
        self._variables.append(
            self._table(offsets, {2: ("Int8", _CODES[dtype]), 6: ("Int8", kind)})
        )
        return name

    def _array(self, array: Any) -> int:
        code, order = _CODES[array.dtype.name], "F" if np.isfortran(array) else "C"
        strides = [stride // array.itemsize for stride in array.strides]
        info = [
            array.ndim,
            *array.shape,
            *strides,
            _FLAGS[code] | (0 if array.size else 8),
            1,
            ord(order.lower()),
        ]
        big_endian = array.astype(array.dtype.newbyteorder(">")).tobytes(order)
        offsets = {0: self._numbers(info, "<i8"), 1: self._builder.CreateByteVector(big_endian)}
        return self._table(offsets, {2: ("Int8", code), 3: ("Int8", 1)})

    def _numbers(self, values: Sequence[float], dtype: str) -> int:
        return int(self._builder.CreateNumpyVector(np.asarray(values, dtype)))

    def _tables(self, offsets: Sequence[int]) -> int:
        self._builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self._builder.PrependUOffsetTRelative(offset)
        return int(self._builder.EndVector())

    def _table(self, offsets: dict[int, int], scalars: dict[int, tuple[str, int]]) -> int:
        self._builder.StartObject(1 + max([*offsets, *scalars]))
        for slot, offset in offsets.items():
            self._builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, (kind, value) in scalars.items():
            getattr(self._builder, f"Prepend{kind}Slot")(slot, value, 0)
        return int(self._builder.EndObject())
