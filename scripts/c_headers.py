"""Reads the declarations of include/opnum, which keep to a small and regular part of C."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

COMMENT = r"/\*(?:(?!\*/).)*\*/"
SCALAR_BYTES = {"char": 1, "int32_t": 4, "opnumStatus": 4, "int64_t": 8, "uint64_t": 8}


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: list[tuple[str, str]]  # type and name
    comment: str


@dataclass(frozen=True)
class Struct:
    name: str
    offsets: dict[str, int]
    size: int
    declarations: list[str]


@dataclass(frozen=True)
class OpRow:
    family: str  # as in TRANSFORM_STRICT
    number: int
    functor: str
    name: str
    dtypes: str
    parameters: str


class Headers:
    def __init__(self, folder: Path) -> None:
        self.text = "\n".join(path.read_text() for path in sorted(folder.rglob("*.h")))
        self.code = re.sub(COMMENT, "", self.text, flags=re.S)

    def functions(self) -> Iterator[Function]:
        pattern = rf"(?:({COMMENT})\n)?^OPNUM_API ([\w *]+?) ?(opnum\w+)\(([^)]*)\);"
        for comment, result, name, listed in re.findall(pattern, self.text, re.S | re.M):
            declarations = [] if listed == "void" else " ".join(listed.split()).split(", ")
            parameters = [(each.rpartition(" ")[0], each.split()[-1]) for each in declarations]
            prose = " ".join(word for word in comment[2:-2].split() if word != "*")
            yield Function(name, result, parameters, prose)

    def structs(self) -> Iterator[Struct]:
        bodies = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", self.code, re.S))

        def lay_out(name: str) -> Struct:
            offsets, end = {}, 0
            declarations = [" ".join(each.split()) for each in bodies[name].split(";")[:-1]]
            for declaration in declarations:
                field = re.search(r"\(\*(\w+)\)|(\w+)(?:\[(\d+)\])?$", declaration)
                assert field, declaration
                kind = declaration.split()[0]
                is_nested = "*" not in declaration and kind in bodies
                size = 8 if "*" in declaration or is_nested else SCALAR_BYTES[kind]
                offsets[field[1] or field[2]] = end = -(-end // size) * size
                end += lay_out(kind).size if is_nested else size * int(field[3] or 1)
            return Struct(name, offsets, -(-end // 8) * 8, declarations)

        return map(lay_out, bodies)

    def rows(self, macro: str) -> list[list[str]]:
        """The columns of each X(...) of that list."""
        body = re.search(rf"#define {macro}\(X\)((?:.*\\\n)*.*)", self.code)
        assert body, macro
        return [
            [column.strip('"') for column in re.findall(r'"[^"]*"|[^,\s]+', row)]
            for row in re.findall(r"X\((.*)\)", body[1])
        ]

    def ops(self) -> Iterator[OpRow]:
        for family, *_ in self.rows("OPNUM_FAMILIES"):
            for number, functor, name, dtypes, parameters in self.rows(f"OPNUM_{family}_OPS"):
                yield OpRow(family, int(number), functor, name, dtypes, parameters)

    def constants(self) -> dict[str, int]:
        """Without their prefix."""
        plain = re.findall(r"\bOPNUM_([A-Z_0-9]+)(?: =)? (-?\d+)\b(?! *[*+])", self.code)
        listed = [
            row[:2] for macro in ("OPNUM_DTYPES", "OPNUM_FAMILIES") for row in self.rows(macro)
        ]
        return {name: int(value) for name, value in [*plain, *listed]}
