"""Users' YAML, and the notation for agents and scenarios."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.sim.documents import parse_document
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
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_document(content, "f")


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
