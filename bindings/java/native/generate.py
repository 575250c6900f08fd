"""Writes the low-level Java classes, and their JNI functions, from the C headers.

python generate.py INCLUDE_FOLDER OUTPUT_FOLDER
"""

import html
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from c_headers import Function, Headers, OpRow

NOTICE = "// Generated from include/opnum by bindings/java/native/generate.py.\n"


def shouted(name: str) -> str:
    """opNum becomes OP_NUM, and LeakyRELUDerivative LEAKY_RELU_DERIVATIVE."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", "_", name).upper()


def java_name(function: Function) -> str:
    bare = function.name.removeprefix("opnum")
    return bare[0].lower() + bare[1:]


def java_type(c_type: str) -> str:
    if c_type in ("void", "opnumStatus"):
        return "void"
    return "int" if c_type == "int32_t" else "long"


def java_result(function: Function) -> str:
    return "String" if function.result == "const char*" else java_type(function.result)


def java_file(doc: str, head: str, members: Iterable[str]) -> str:
    body = "".join(f"  {line}\n" for member in members for line in member.splitlines())
    return f"{NOTICE}package org.opnum;\n\n/** {doc} */\npublic {head} {{\n{body}}}\n"


def holder(name: str, doc: str, fields: Iterable[tuple[str, int]]) -> str:
    lines = "".join(f"  public static final int {field} = {value};\n" for field, value in fields)
    return f"/** {doc} */\npublic static final class {name} {{\n{lines}  private {name}() {{}}\n}}"


def native_ops(headers: Headers) -> str:
    def declare(function: Function) -> str:
        signature = ", ".join(f"{kind} {name}" for kind, name in function.parameters)
        parameters = ", ".join(f"{java_type(kind)} {name}" for kind, name in function.parameters)
        return (
            f"/** {{@code {function.name}({signature})}}. {html.escape(function.comment)} */\n"
            f"public static native {java_result(function)} {java_name(function)}({parameters});"
        )

    return java_file(
        "The C interface, one method for each function. A pointer is a {@code long} address, which"
        " nothing checks: see {@link Frame}. A status other than 0 is an {@link OpnumException}.",
        "final class NativeOps",
        [
            "static { NativeLibrary.load(); }",
            "private NativeOps() {}",
            *map(declare, headers.functions()),
        ],
    )


def op_numbers(headers: Headers) -> str:
    families: dict[str, list[OpRow]] = {}
    for op in headers.ops():
        families.setdefault(op.family, []).append(op)
    holders = [
        holder(
            family.title().replace("_", ""),
            f"Of {{@link Codes#{family}}}.",
            [(shouted(op.functor), op.number) for op in ops],
        )
        for family, ops in families.items()
    ]
    return java_file(
        "Each family's op numbers, by ND4J's names.",
        "final class OpNumbers",
        ["private OpNumbers() {}", *holders],
    )


def op_enum(headers: Headers) -> str:
    chosen: dict[str, OpRow] = {}
    for op in headers.ops():
        if not op.family.startswith("BROADCAST"):
            chosen.setdefault(op.name, op)
    constants = [
        f"/** {op.family.lower()} {op.number}."
        f" Parameters: {op.parameters.replace(',', ', ') or 'none'}. */\n"
        f"{name.upper()}(Codes.{op.family}, {op.number}),"
        for name, op in sorted(chosen.items())
    ]
    rest = """;
final int family;
final int number;
Op(int family, int number) { this.family = family; this.number = number; }
/** One of the family constants of {@link Codes}. */
public int family() { return family; }
/** Its number within the family. */
public int number() { return number; }"""
    folds = " || ".join(
        f"family == Codes.{row[0]}"
        for row in headers.rows("OPNUM_FAMILIES")
        if re.search("REDUCE|STATS", row[0])
    )
    rest += f"\nstatic boolean isReduction(int family) {{ return {folds}; }}"
    return java_file(
        "The ops of the catalogue, by name. See {@link NDArray#apply}.",
        "enum Op",
        [*constants, rest],
    )


def structs(headers: Headers) -> str:
    holders = [
        holder(
            struct.name.removeprefix("opnum"),
            f"{{@code {struct.name}}}.",
            [
                *((shouted(field), at) for field, at in struct.offsets.items()),
                ("SIZEOF", struct.size),
            ],
        )
        for struct in headers.structs()
    ]
    return java_file(
        "Where each field of a C struct lies, in bytes.",
        "final class Structs",
        ["private Structs() {}", *holders],
    )


def codes(headers: Headers) -> str:
    fields = [
        f"public static final int {name} = {value};" for name, value in headers.constants().items()
    ]
    return java_file(
        "The C constants, without their {@code OPNUM_}.",
        "final class Codes",
        ["private Codes() {}", *fields],
    )


def jni_function(function: Function) -> str:
    parameters = "".join(f", j{java_type(kind)} {name}" for kind, name in function.parameters)
    arguments = ", ".join(f"fromJava<{kind}>({name})" for kind, name in function.parameters)
    call, result = f"{function.name}({arguments})", java_result(function).lower()
    body = {"opnumStatus": f"check(env, {call})", "const char*": f"toJavaString(env, {call})"}
    return (
        f'extern "C" JNIEXPORT {"" if result == "void" else "j"}{result} JNICALL'
        f" Java_org_opnum_NativeOps_{java_name(function)}"
        f"([[maybe_unused]] JNIEnv* env, jclass{parameters})"
        f" {{ return {body.get(function.result, call)}; }}"
    )


def jni_file(headers: Headers) -> str:
    lines = [
        NOTICE,
        '#include "bindings/java/native/jni_support.h"',
        "using namespace opnum::java;",
    ]
    for struct in headers.structs():
        lines.append(f"static_assert(sizeof({struct.name}) == {struct.size});")
        lines += [
            f"static_assert(offsetof({struct.name}, {field}) == {at});"
            for field, at in struct.offsets.items()
        ]
    lines += [
        f"static_assert(OPNUM_{name} == {value});" for name, value in headers.constants().items()
    ]
    return "\n".join([*lines, *map(jni_function, headers.functions()), ""])


def main() -> None:
    headers, output = Headers(Path(sys.argv[1])), Path(sys.argv[2])
    package = output / "sources/org/opnum"
    package.mkdir(parents=True, exist_ok=True)
    classes = {
        "NativeOps": native_ops,
        "OpNumbers": op_numbers,
        "Op": op_enum,
        "Structs": structs,
        "Codes": codes,
    }
    for name, write in classes.items():
        (package / f"{name}.java").write_text(write(headers))
    (output / "native_ops_jni.cpp").write_text(jni_file(headers))


if __name__ == "__main__":
    main()
