"""PTX as C, so that the very code that a GPU would be given can run here, one thread after another.

It keeps PTX's meaning where a CPU's differs (shifts and conversions saturate), and stops a thread that reads or
writes at a misaligned address or outside its memory. An instruction that it does not know is an error.
"""

import re

_PRELUDE = r"""
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
typedef int8_t s8; typedef int16_t s16; typedef int32_t s32; typedef int64_t s64; typedef float f32; typedef double f64;
typedef uint8_t u8, pred; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef union { s8 s8; s16 s16; s32 s32; s64 s64; u8 u8, pred; u16 u16; u32 u32; u64 u64; f32 f32; f64 f64; } Register;
typedef struct { u64 start, stop; } Region;
enum { LOCAL, GLOBAL };
static Region regions[2][4096];
static int region_count[2];
static Register _tid_x, _ntid_x, _ctaid_x, _nctaid_x;
static jmp_buf fault;
#define ADD_REGION(space, start, size) regions[space][region_count[space]++] = (Region){(u64)start, (u64)start + size}
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
static void *checked(u64 address, int size, int first_space, int last_space) {
    for (int space = first_space; space <= last_space && !(address & size - 1); space++)
        for (Region *region = regions[space]; region < regions[space] + region_count[space]; region++)
            if (region->start <= address && address + size <= region->stop) return (void *)address;
    longjmp(fault, 1);
}
static s64 truncated(f64 value, s64 most) {
    return value != value ? 0 : value >= most ? most : value < -most ? ~most : value;
}
static u64 inserted(u64 field, u64 into, u8 place, u8 length) {
    u64 mask = place > 63 ? 0 : (length > 63 ? ~0ul : (1ul << length) - 1) << place;
    return into & ~mask | field << (place & 63) & mask;
}
static u32 permuted(u64 bytes, u32 picks) {
    u32 result = 0;
    for (int place = 0; place < 4; place++, picks >>= 4) {
        s8 picked = bytes >> 8 * (picks & 7);
        result |= (u32)(u8)(picks & 8 ? picked >> 7 : picked) << 8 * place;
    }
    return result;
}
"""
_LAUNCH = """
int launch(u32 blocks, u32 threads, Register **arguments, Region *allocations, int count) {{
    for (region_count[GLOBAL] = 0; count--;) regions[GLOBAL][region_count[GLOBAL]++] = allocations[count];
    {tables}
    if (setjmp(fault)) return 1;
    _nctaid_x.u64 = blocks, _ntid_x.u64 = threads, region_count[LOCAL] = 0;
    for (_ctaid_x.u64 = 0; _ctaid_x.u64 < blocks; _ctaid_x.u64++)
        for (_tid_x.u64 = 0; _tid_x.u64 < threads; _tid_x.u64++) {entry}({arguments});
    return 0;
}}
"""

# By instruction without its types. {0} and so on are the sources; `add`, `sub` and `mul` of floats must say how they
# round, or the assembler is free to fuse them.
_OPERATORS = {"add": "+", "sub": "-", "mul.lo": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_INTEGER = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _OPERATORS.items()},
    **{f"setp.{name}": f"{{0}} {sign} {{1}}" for name, sign in _COMPARISONS.items()},
    **dict.fromkeys(("mov", "cvta.local", "cvta.global", "cvta.to.local", "cvta.to.global", "cvt"), "{0}"),
    "neg": "-{0}",
    "not": "{bits} == 1 ? !{0} : ~{0}",
    "abs": "{0} < 0 ? -{0} : {0}",
    "min": "MIN({0}, {1})",
    "max": "MAX({0}, {1})",
    "mad.lo": "{0} * {1} + {2}",
    "mul.wide": "(s64){0} * {1}",
    "mul.hi": "(unsigned __int128)((__int128){0} * {1}) >> {bits}",
    "shl": "{1} >= {bits} ? 0 : (u64){0} << {1}",
    "shr": "{1} >= {bits} ? -({0} < 0) : {0} >> {1}",
    "popc": "__builtin_popcountl({0})",
    "bfi": "inserted({0}, {1}, {2}, {3})",
    "prmt": "permuted((u64){1} << 32 | {0}, {2})",
    "selp": "{2} ? {0} : {1}",
    "cvt.rn": "{0}",
}
_FLOAT = {
    **{f"{name}.rn": f"{{0}} {sign} {{1}}" for name, sign in zip(("add", "sub", "mul", "div"), "+-*/", strict=True)},
    **{f"setp.{name}": f"{{0}} {sign} {{1}} && !isunordered({{0}}, {{1}})" for name, sign in _COMPARISONS.items()},
    **{f"setp.{name}u": f"{{0}} {sign} {{1}} || isunordered({{0}}, {{1}})" for name, sign in _COMPARISONS.items()},
    **{name: _INTEGER[name] for name in ("mov", "neg", "selp", "cvt", "cvt.rn")},
    "abs": "fabs({0})",
    "min": "fmin({0}, {1})",
    "max": "fmax({0}, {1})",
    "sqrt.rn": "sqrt({0})",
    "rcp.rn": "1 / {0}",
    "cvt.sat": "fmin(fmax({0}, 0), 1)",
    "cvt.rzi": "truncated({0}, ~0ul >> 65 - {result_bits})",
}
# The sources whose type is not the instruction's.
_OTHER_TYPES = {"shl": {1: "u32"}, "shr": {1: "u32"}, "selp": {2: "pred"}, "bfi": {2: "u32", 3: "u32"}}
_SPACES = {"local": "LOCAL, LOCAL", "global": "GLOBAL, GLOBAL", "": "LOCAL, GLOBAL"}
_TYPE = re.compile(r"[bsuf]\d+|pred")
_FUNCTION = re.compile(r"^\.\w+ \.(entry|func)\s+(?:\([^)]*\)\s*)?(\w+)\(([^)]*)\)[^{;]*\{\n(.*?)^\}", re.M | re.S)
_TABLE = re.compile(r"^\.global \.align (\d+) \.b8 (\w+)\[(\d+)\](?: = (\{.*\}))?;", re.M)


def to_c(ptx: str) -> str:
    """Defines `launch`, which returns 1 after a bad access."""
    text = re.sub(r"//.*", "", ptx).replace("$", "_").replace("%", "%_").replace("id.x", "id_x")
    tables, heads, bodies = _TABLE.findall(text), [], []
    for kind, name, parameters, body in _FUNCTION.findall(text):
        names = re.findall(r"\.param \.\w+(?: \.ptr)?(?: \.align \d+)? (\w+)", parameters)
        heads.append(f"static Register {name}({', '.join(f'Register {one}' for one in names)})")
        statements = "\n".join(map(_statement, re.findall(r"^\s*[{}]\s*$|\w+:|[@.\w][^;]*;", body, re.M)))
        bodies.append(f"{heads[-1]} {{ Register func_retval0; int depth = region_count[LOCAL];\n{statements}\n}}")
        if kind == "entry":
            launch = _LAUNCH.format(
                entry=name,
                arguments=", ".join(f"*arguments[{index}]" for index in range(len(names))),
                tables="".join(f"ADD_REGION(GLOBAL, {table}, {size});" for _, table, size, _ in tables),
            )
    data = [f"static _Alignas({align}) u8 {name}[{size}] = {values or '{0}'};" for align, name, size, values in tables]
    return "\n".join([_PRELUDE, *data, *(f"{head};" for head in heads), *bodies, launch])


def _statement(text: str) -> str:
    text = " ".join(text.split()).removesuffix(";")
    if text in "{}" or text.endswith(":"):
        return f"{text};"
    if guarded := re.fullmatch(r"@(!?)%(\w+) (.*)", text):
        return f"if ({guarded[1]}{guarded[2]}.pred) {{ {_statement(guarded[3])} }}"
    if many := re.fullmatch(r"\.reg \.\w+ %(\w+)<(\d+)>", text):
        return f"Register {', '.join(f'{many[1]}{number}' for number in range(int(many[2])))};"
    if one := re.fullmatch(r"\.(?:reg|param) \.\w+ %?(\w+)", text):
        return f"Register {one[1]};"
    if local := re.fullmatch(r"\.local \.align (\d+) \.b8 (\w+)\[(\d+)\]", text):
        return f"_Alignas({local[1]}) u8 {local[2]}[{local[3]}]; ADD_REGION(LOCAL, {local[2]}, {local[3]});"
    if call := re.fullmatch(r"call(?:\.uni)? \((\w+)\), (\w+), \((.*)\)", text):
        return f"{call[1]} = {call[2]}({call[3]});"
    opcode, _, rest = text.partition(" ")
    if opcode == ".pragma":
        return ""
    if opcode == "ret":
        return "region_count[LOCAL] = depth; return func_retval0;"
    if opcode in ("bra", "bra.uni"):
        return f"goto {rest};"
    name = ".".join(part for part in opcode.split(".") if not _TYPE.fullmatch(part))
    kinds = [part.replace("b", "u") for part in opcode.split(".") if _TYPE.fullmatch(part)]
    operands = [operand.strip() for operand in re.findall(r"\s*\{.*?\}|[^,]+", rest)]
    return (_access if name.split(".")[0] in ("ld", "st") else _compute)(name, kinds, operands)


def _access(name: str, kinds: list[str], operands: list[str]) -> str:
    verb, space = re.fullmatch(r"(ld|st)\.?(local|global|param|)(?:\.nc)?\.?(?:v\d)?", name).groups()
    values, address = operands if verb == "ld" else operands[::-1]
    (base, _, offset), values, (kind,) = address[1:-1].partition("+"), _parts(values), kinds
    if space == "param":
        start = f"&{base}"
    else:
        start = f"checked({_read(base, 'u64')} + {offset or 0}, {len(values) * _bits(kind) // 8}, {_SPACES[space]})"
    moves = (
        _write(value, kind, f"at[{index}]") if verb == "ld" else f"at[{index}] = {_read(value, kind)};"
        for index, value in enumerate(values)
    )
    return f"{{ {kind} *at = (void *){start}; {' '.join(moves)} }}"


def _compute(name: str, kinds: list[str], operands: list[str]) -> str:
    (target, *sources), result, kind = operands, kinds[0], kinds[-1]
    if target.startswith("{"):
        bits, whole = _bits(kind) // len(_parts(target)), _read(sources[0], kind)
        return " ".join(_write(part, f"u{bits}", f"{whole} >> {n * bits}") for n, part in enumerate(_parts(target)))
    if sources[0].startswith("{"):
        bits, parts = _bits(kind) // len(_parts(sources[0])), enumerate(_parts(sources[0]))
        return _write(target, kind, " | ".join(f"(u64){_read(part, f'u{bits}')} << {n * bits}" for n, part in parts))
    if name.startswith("setp"):
        result = "pred"
    elif name == "mul.wide":
        result = f"{kind[0]}{2 * _bits(kind)}"
    values = [_read(source, _OTHER_TYPES.get(name, {}).get(index, kind)) for index, source in enumerate(sources)]
    formula = (_FLOAT if kind[0] == "f" else _INTEGER)[name]
    return _write(target, result, formula.format(*values, bits=_bits(kind), result_bits=_bits(result)))


def _parts(operand: str) -> list[str]:
    return [part.strip() for part in operand.strip("{}").split(",")]


def _bits(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def _read(operand: str, kind: str) -> str:
    if operand[:2] in ("0d", "0f"):
        return f"(Register){{.u64 = 0x{operand[2:]}}}.{kind}"
    if operand.startswith("%"):
        return f"{operand[1:]}.{kind}"
    return f"!!{operand}" if kind == "pred" else f"(({kind}){operand})"


def _write(register: str, kind: str, value: str) -> str:
    """A narrow integer fills a wider register, as PTX's loads and conversions do."""
    return f"{register.lstrip('%')}.{kind if kind[0] == 'f' else 's64'} = ({kind})({value});"
