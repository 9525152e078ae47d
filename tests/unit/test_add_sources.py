import ast
import json
from dataclasses import replace

import pytest

from relapse.model.errors import RelapseError
from relapse.model.failure import Difference, Failure
from relapse.model.retries import Flaky
from relapse.model.signatures import Hang, Mismatch, Raises, Signal
from relapse.source.standalone import Harness
from relapse.workflows.add import files, sources

REPRO = "import torch\ntorch.compile(abs)(torch.ones(1))\n"
ISSUE = """### Describe the bug

```
Traceback (most recent call last):
  torch.compile failed
```

1. Run this:

   ~~~python
   import torch
   torch.compile(abs)(torch.ones(1))
   ~~~

```py
x = 1
```
"""
CRASH = Failure("exception", "KeyError", "'complex64'", "signature_of")


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return sources.read(tmp_path / name)


@pytest.mark.parametrize("saved", [ISSUE, "\ufeff" + ISSUE.replace("\n", "\r\n")])
def test_the_block_that_looks_like_a_repro_is_taken(tmp_path, saved):
    report = read(tmp_path, "l'été 1.md", saved)
    assert (report.block(None).number, report.block(None).code) == (2, REPRO)
    assert report.block(3).code == "x = 1\n"


@pytest.mark.parametrize(("number", "said"), [(1, "does not parse"), (4, "the last is 3")])
def test_a_block_that_cannot_be_run_is_refused(tmp_path, number, said):
    with pytest.raises(RelapseError, match=said):
        read(tmp_path, "issue.md", ISSUE).block(number)


def test_an_interactive_session_loses_its_prompts_and_its_output(tmp_path):
    report = read(tmp_path, "issue.md", "```\n>>> if 1:\n...     x = 2\n>>> x\n2\n```\n")
    assert report.block(None).code == "if 1:\n    x = 2\nx\n"


@pytest.mark.parametrize(
    ("opening", "lead"),
    [
        ("> ", "> "),
        (">", ">"),
        ("> > ", "> > "),
        ("1. > ", "   > "),
        ("> - ", ">   "),
        ("- ", "  "),
    ],
)
def test_a_block_is_found_inside_a_quotation_or_a_list(tmp_path, opening, lead):
    code = "def f(x):\n\n    return (x\n> 1)\n"
    inside = "".join(f"{lead}{line}".rstrip() + "\n" for line in [*code.splitlines(), "```"])
    inside = (
        inside.replace(">    r", ">     r") if lead == ">" else inside
    )  # one space is the mark's
    report = read(tmp_path, "issue.md", f"{opening}```python\n{inside}\n```\nx = 1\n```\n")
    assert [block.code for block in report.blocks] == [code, "x = 1\n"]


def test_a_block_that_is_never_closed_ends_with_its_quotation(tmp_path):
    report = read(tmp_path, "issue.md", "> ```\n> >>> x = 1\nThanks!\n```\ny = 2\n```")
    assert [block.code for block in report.blocks] == ["x = 1\n", "y = 2\n"]


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("# `abs` is wrong\n### Describe the bug", "`abs` is wrong"),
        ("Saved on Monday.\n\n## abs is wrong #191308", "abs is wrong"),
        ("abs is wrong\n===", "abs is wrong"),
        ("### 🐛 Describe the bug\n#### What I tried", ""),
        ("## Minimal reproduction", ""),
        ("#191308 is like this.", ""),
    ],
)
def test_a_reports_own_heading_is_its_title_and_a_forms_or_a_comment_is_not(tmp_path, above, title):
    assert read(tmp_path, "issue.md", f"{above}\n```\n# a comment\n{REPRO}```\n").title == title


def test_gh_json_gives_its_comments_title_and_link_but_no_author(tmp_path):
    issue = {
        "number": 7,
        "title": "It breaks",
        "url": "https://github.com/acme/models/issues/7",
        "author": {"login": "someone"},
        "body": "No code yet.",
        "comments": [{"author": {"login": "someone"}, "body": f"```python\n{REPRO}```"}],
    }
    report = read(tmp_path, "issue", json.dumps(issue))
    assert report == sources.Report((sources.Block(1, REPRO),), "It breaks", 7, issue["url"])


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.md", "No code.", "no fenced code block"),
        ("a.json", "{", "is not JSON"),
        ("a.json", '{"title": "x"}', "has no `body`"),
        ("a.py", "def (", "does not parse"),
        ("a.md", "x" * (2**20 + 1), "over the limit"),
    ],
    ids=range(5),
)
def test_a_source_without_a_script_says_what_is_wrong(tmp_path, name, text, said):
    with pytest.raises(RelapseError, match=said):
        read(tmp_path, name, text)


def test_code_shown_for_approval_cannot_move_the_cursor():
    assert sources.printable("a  # \x1b[2K\r\u202e\n") == "a  # \\x1b[2K\\r\\u202e\n"


def draft(title):
    return files.Draft(
        issue=7,
        link="https://example.org/7",
        title=files.claim_of(title, CRASH),
        symptom=files.symptom_of(title, CRASH),
        area="dynamo",
        layer="dynamo",
        device="cpu",
        harness=Harness((), tuple(ast.parse("pass").body), "run(None)"),
        signature=Raises("KeyError", r"'a' \d+ \"b"),
        measured_from="2.13.0",
    )


def test_a_title_stays_text_and_names_nobody(tmp_path):
    case = draft('[inductor] ../Quotes """ and \\N\nbreak it, cc @someone')
    repro, _ = case.write(tmp_path)
    assert repro == tmp_path / "repros" / "dynamo" / "quotes_n_break_it_7.py"
    claim = ast.get_docstring(ast.parse(repro.read_text())).splitlines()[0]
    assert claim == "../Quotes ''' and \\N break it, cc."


def test_nothing_is_overwritten_and_no_half_of_a_case_is_left(tmp_path):
    repro, module = draft("").paths(tmp_path)
    module.parent.mkdir(parents=True)
    module.write_text("mine")
    with pytest.raises(RelapseError, match="exists"):
        draft("").write(tmp_path)
    assert (module.read_text(), repro.exists()) == ("mine", False)


def test_a_conftest_of_the_users_is_not_edited(tmp_path):
    (tmp_path / "conftest.py").write_text("mine = 1\n")
    assert files.PLUGIN_LINE in files.turn_plugin_on(tmp_path)
    assert (tmp_path / "conftest.py").read_text() == "mine = 1\n"


def test_a_name_leaves_out_what_every_title_says():
    title = "torch.compile silently gives incorrect results for in-place no_grad"
    assert files.symptom_of(title, CRASH) == "inplace_no_grad"


@pytest.mark.parametrize(
    "text",
    [
        "<details>\n<summary>Repro</summary>\n```python\nx = 1\n```\n</details>",
        "Try:\n\n    ```\n    x = 1\n    ```\n",
        "~~~ python title=`a`\r\nx = 1\r\n~~~\r\n",
        "- ```\n  x = 1\n- The item ends the block.\n",
    ],
)
def test_a_block_is_found_wherever_people_put_one(tmp_path, text):
    assert [block.code for block in read(tmp_path, "issue.md", text).blocks] == ["x = 1\n"]


def wrong(eager, compiled, parts=1):
    one = Difference(role="result", item=(), aspect="value", expected=eager, actual=compiled)
    return Failure.mismatch([one] * parts)


def test_a_draft_pins_the_wrong_value_unless_it_is_a_race():
    pinned = replace(draft(""), signature=files.signature_of(wrong("6", "1.5"), None))
    assert "Mismatch(eager=6, compiled=1.5)" in pinned.module
    assert "Mismatch()" in replace(pinned, flaky=Flaky(hits=1, tries=9, on="a GPU")).module


@pytest.mark.parametrize(
    ("failure", "signature"),
    [
        (CRASH, Raises("KeyError", "'complex64'")),
        (
            Failure("exception", "AssertionError", "", "indexer"),
            Raises("AssertionError", "", "indexer"),
        ),
        (
            Failure("exception", "TypeError", "f(x) got 12 at 0x7f0012345678"),
            Raises("TypeError", r"f\(x\) got \d+ at"),
        ),
        (Failure("mismatch", "dtype", "", "result"), Mismatch(aspect="dtype")),
        (wrong("6", "1.5"), Mismatch(eager=6, compiled=1.5)),
        (wrong("0.13203", "0"), Mismatch(compiled=0)),
        (wrong("1", "-0"), Mismatch(eager=1, compiled="-0")),
        (wrong("1", "0.13203"), Mismatch()),
        (wrong("2", "nan", 2), Mismatch(eager=2, compiled="nan", parts=2)),
        (Failure("signal", "SIGSEGV"), Signal("SIGSEGV")),
        (Failure("hang", "hang"), Hang(20)),
    ],
)
def test_the_declared_signature_matches_the_failure_that_it_came_from(failure, signature):
    assert files.signature_of(failure, limit=20) == signature
    assert signature.matches(failure)
