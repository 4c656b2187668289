"""Users' YAML, and the notation for agents and scenarios."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.sim.documents import Model, parse_document
from tiltyard.sim.errors import InputError
from tiltyard.sim.notation import format_call, parse_call

ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 6}]\n" for n in range(12))


def test_scalars_stay_as_typed():
    assert parse_document(b"a: [007, no, 1e3, 2027-01-02]\nb:\n", "f").values == {
        "a": ["007", "no", "1e3", "2027-01-02"]
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_files_read_alike(encoding):
    assert parse_document("name: Zoë\r\n".encode(encoding), "f").values == {"name": "Zoë"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: 2\na: 3\n", "f, line 3: duplicate key 'a', first given on line 1"),
        (b"a:\n\t- 1\n", "f, line 2: not valid YAML"),
        (b"a: 1\n---\nb: 2\n", "f, line 2: not valid YAML"),
        ("a:\N{NO-BREAK SPACE}1\nb: 2\n".encode(), "non-breaking space"),
        (b"", "expected lines of the form"),
        (b"- 1\n", "expected lines of the form"),
        (b"[a]: 1\n", "a key must be plain text"),
        ("a: Zoë\n".encode("cp1252"), "not UTF-8"),
        (b"a: " + b"[" * 5000, "deeper than the limit"),
        (b"a: &loop [*loop]\n", "over the limit"),
        (ALIAS_BOMB.encode(), "over the limit"),
        (b"a: {hp:5}\n", "f, line 1: 'hp:5' needs a space after its colon"),
        (b"a: {hp}\n", "'hp' has no value"),
        (b"a: {hp: 1,200}\n", "hp: within { } a comma ends the value, which cuts off '200'. Write numbers with a"),
        (b"a: {low: 0,5, high: 1,5}\n", "cuts off '5'"),
        (b"a: {by: fort, camp, hp: 1}\n", "cuts off 'camp'. Write a list in brackets"),
        (b"a: [10,5, 20,5]\n", "'10,5' may be one number or several"),
        (b"a: [500, 1,500]\n", "'1,500' may be one number or several"),
        (b"a: [1,000]\n", "'1,000' may be one number or several"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_document(content, "f")


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("[1,2,3]", "[1, 2, 3]"),
        ("[1,2,3,\n  4,5]", "[1, 2, 3, 4, 5]"),
        ("[[6,8], [21,0]]", "[[6, 8], [21, 0]]"),
        ("[0.5,1.5, 2]", "[0.5, 1.5, 2]"),
        ("{b: , c:, d: ~, e: 1,}", "{e: 1}"),
        ("{b: &none '', c: *none}", "{b: '', c: ''}"),
        ("Pikes, 1,200 of them", "'Pikes, 1,200 of them'"),
    ],
)
def test_clear_commas_are_read(written, clean):
    assert parse_document(f"a: {written}".encode(), "f").values == parse_document(f"a: {clean}".encode(), "f").values


class Numbers(Model):
    whole: int | None = None
    several: dict[str, list[int]] = {}
    real: float = 0
    label: str = ""


def test_clear_numbers_are_read():
    content = b"whole: 1e6\nseveral: {a: [500.0, 2.5e3, 1000.000]}\nreal: 1.000\nlabel: 1.000\n"
    expected = Numbers(whole=10**6, several={"a": [500, 2500, 1000]}, real=1, label="1.000")
    assert parse_document(content, "f").validate(Numbers) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"whole: 120.000", "whole: '120.000' seems to have a thousands point"),
        (b"several:\n a:\n - 1\n - 1.500", "line 4: several.a: '1.500' seems to have a thousands point"),
        (b"whole: 1.55e1", "valid integer"),
        (b"real: 0,5", "with a decimal point"),
        (b"several:\n a: 1, 2", "Write a list in brackets"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_document(content, "f").validate(Numbers)


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("7v7", ("7v7", {})),
        (" tree( ) ", ("tree", {})),
        ("7v7( side0.ranged.hp = 45 , time_limit=9, )", ("7v7", {"side0.ranged.hp": "45", "time_limit": "9"})),
        ("my maps (old)/a.yaml(x=1)", ("my maps (old)/a.yaml", {"x": "1"})),
        (
            "tree(model=models:/net/3, rules=[a, b], note='x, y')",
            ("tree", {"model": "models:/net/3", "rules": ["a", "b"], "note": "x, y"}),
        ),
    ],
)
def test_calls(text, call):
    assert parse_call(text) == call


@pytest.mark.parametrize("text", ["", "a(", "a(1)", "a(x=1", "a(x=)", "a(x=1 y=2)", "a(x=1, x=2)", "a" * 3000])
def test_malformed_calls(text):
    with pytest.raises(InputError):
        parse_call(text)


@given(st.dictionaries(st.sampled_from(["a", "b.c", "d_e"]), st.text().filter(str.isprintable)))
def test_a_written_call_reads_back(arguments):
    assert parse_call(format_call("name", arguments)) == ("name", arguments)
