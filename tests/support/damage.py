"""Files as a bad disk, a bad merge or a careless edit leaves them."""

import json

from support.properties import st

_ABSENT = object()
_STRAYS = (_ABSENT, None, True, 0, -1, 10**30, 1.5, float("nan"), "", "x", "\ud800", [], [0, 0], {})


@st.composite
def damaged_bytes(draw, content):
    start = draw(st.integers(0, len(content)))
    end = draw(st.sampled_from((start, start + 1, start + 20, len(content))))
    stray = draw(st.sampled_from((b"", b"\0", b"\xff", b"\n", b'"', b"9", b"/", b"[" * 5000)))
    return content[:start] + stray + content[end:]


def damaged_json(text):
    """Most often one field is missing, or holds something else."""
    ways = list(_ways(json.loads(text)))
    field = st.builds(_with, st.just(text), st.sampled_from(ways), st.sampled_from(_STRAYS))
    return st.one_of(field, field.map(bytes), damaged_bytes(text.encode()))


def _ways(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield (key,)
        yield from ((key, *way) for way in _ways(node[key]))


def _with(text, way, stray):
    node = document = json.loads(text)
    for key in way[:-1]:
        node = node[key]
    if stray is _ABSENT:
        del node[way[-1]]
    else:
        node[way[-1]] = stray
    return json.dumps(document).encode()
