"""`suggest --write` on the text of one file. It needs no dbt."""

import os
import random
from copy import deepcopy

import pytest
import yaml

from shelflife.commands.suggest.entries import HOW_TO_CONFIRM, Draft, Entry
from shelflife.commands.suggest.merging import merged as merged_with_hint
from shelflife.commands.suggest.writing import add_to_file
from shelflife.commands.suggest.yaml_file import UnsafeError


def draft(name, *, source=None, v=None, limit="2h", notes=(), is_described=True):
    entries = [Entry("sources", {"name": source})] if source else []
    entries += [Entry("tables" if source else "models", {"name": name})]
    entries += [Entry("versions", {"v": v})] if v else []
    test = Entry("data_tests", {"shelflife.fresh": {"max_staleness": limit}}, notes)
    return Draft(name, "schema.yml", is_described, (*entries, test))


def setting(*keys, value=False):
    outer = [Entry(key, is_item=False) for key in keys]
    return *outer, Entry("shelflife", value, ("Why.",), is_item=False)


def opt_out(name):
    entries = Entry("models", {"name": name}), *setting("config", "meta")
    return Draft(name, "schema.yml", True, entries, checks=0)


def folder(*path):
    value = {"max_staleness": "1d 2h", "column_name": '"a, b"'}
    return Draft("", "dbt_project.yml", True, setting("models", *path, "+meta", value=value))


def merged(text, drafts):
    """With no hint. It raises if a draft is refused."""
    result = merged_with_hint(text, drafts, hint="")
    for _, why in result.refused:
        raise UnsafeError(why)
    return result.text, result.added


A = draft("a")
DIFFS = {  # a line that starts with + is added
    "above the columns and their comment": (
        """\
 models:
   - name: 'a'   # ours
     description: "A line that is far longer than the eighty letters at which a dumper folds it."
+    data_tests:
+      # Why.
+      - shelflife.fresh:
+          max_staleness: 30h

     # All of them
     columns:
       - {name: id, tests: [unique]}
""",
        draft("a", limit="30h", notes=("Why.",)),
    ),
    "after the tests that it has, under their spelling and indents": (
        """\
 models:
 -   name: a
     config:
         tags: [x]
     tests:
     -   one
+    -   shelflife.fresh:
+            max_staleness: 2h
     # - two

 # Next
 -   name: b
""",
        A,
    ),
    "after a text that looks like comments": (
        """\
 models:
   - name: a
     description: |
       Words

       # A heading
+    data_tests:
+      - shelflife.fresh:
+          max_staleness: 2h
 ...
""",
        A,
    ),
    "under a key with no value": (
        """\
 models:
   - data_tests:  # none yet
+      - shelflife.fresh:
+          max_staleness: 2h
     name:\ta\t
""",
        A,
    ),
    "beside anchors and Jinja that are not in the way": (
        """\
 shared: &shared
   schema: "{{ var('raw') }}"
 columns: &columns [{name: id}]
 sources:
   - name: raw
     tables: [{name: other}]
   - <<: *shared
     name: raw
     tables:
       - &unused
         name: a
         meta: *columns
+        data_tests:
+          - shelflife.fresh:
+              max_staleness: 2h
""",
        draft("a", source="raw"),
    ),
    "new entries and a new section, after the last entry's test": (
        """\
 models:
   - name: a
+    data_tests:
+      - shelflife.fresh:
+          max_staleness: 2h
+
+  - name: 'no'
+    data_tests:
+      - shelflife.fresh:
+          max_staleness: 2h
+
+sources:
+  - name: '1:30'
+    tables:
+      - name: "a\\nb"
+        data_tests:
+          - shelflife.fresh:
+              max_staleness: 2h
""",
        draft("a\nb", source="1:30", is_described=False),
        draft("no", is_described=False),
        A,
    ),
    "on a version, unless it would lose the model's tests": (
        """\
 models:
   - name: a
     data_tests:
       - inherited
+      - shelflife.fresh:
+          max_staleness: 2h
     versions:
       - v: 1
       - v: 1.50
       - v: beta
         tests:
           - its_own
+          - shelflife.fresh:
+              max_staleness: 9h
""",
        draft("a", v=1),
        draft("a", v=1.5),
        draft("a", v="beta", limit="9h"),
    ),
}
SAVED = {
    "plainly": lambda text: text,
    "on Windows": lambda text: "\N{BYTE ORDER MARK}" + text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", DIFFS)
def test_only_these_lines_are_added(case, saved):
    diff, *drafts = DIFFS[case]
    lines = diff.splitlines()
    before = SAVED[saved]("".join(f"{line[1:]}\n" for line in lines if line[:1] != "+"))
    after = SAVED[saved]("".join(f"{line[1:]}\n" for line in lines))
    assert merged(before, drafts) == (after, drafts)
    assert merged(after, drafts) == (after, [])


@pytest.mark.parametrize(
    "diff",
    [
        "+  config:\n+    meta:\n+      # Why.\n+      shelflife: false\n   columns: []",
        "   config:\n     tags: [x]\n+    meta:\n+      # Why.\n+      shelflife: false\n   a: b",
        "   config:\n     meta:\n       a: b\n+      # Why.\n+      shelflife: false\n     c: d",
        "   meta:\n     owner: x\n+    # Why.\n+    shelflife: false\n   config:\n     tags: [x]",
    ],
)
def test_a_setting_joins_the_mappings_that_are_there(diff):
    lines = f" models:\n - name: a\n{diff}\n - name: b".splitlines()
    before = "".join(f"{line[1:]}\n" for line in lines if line[:1] != "+")
    assert merged(before, [opt_out("a")])[0] == "".join(f"{line[1:]}\n" for line in lines)


@pytest.mark.parametrize(
    ("config", "why"),
    [
        (" {tags: [x]}", "line 3 is in flow style"),
        ("", "line 3 gives `config` a value that is not a mapping"),
        (" &c\n    tags: [x]\n- name: b\n  config: *c", "shared through the anchor &c"),
        ("\n    meta:\n      shelflife: {}", "it has a `meta.shelflife` already"),
    ],
)
def test_a_setting_that_cannot_be_added_safely_is_refused(config, why):
    with pytest.raises(UnsafeError, match=why):
        merged(f"models:\n- name: a\n  config:{config}\n", [opt_out("a")])


PROJECT_DIFF = """\
 name: shop
 models:
     shop:
         +materialized: "{{ var('kind') }}"
         marts:
             +meta:
                 owner: Ana
+                # Why.
+                shelflife: {max_staleness: 1d 2h, column_name: '"a, b"'}
+        more:
+            'no':
+                +meta:
+                    # Why.
+                    shelflife: {max_staleness: 1d 2h, column_name: '"a, b"'}
+            '2026':
+                +meta:
+                    # Why.
+                    shelflife: {max_staleness: 1d 2h, column_name: '"a, b"'}

 # Next
 vars: {}
"""


def test_folders_join_the_tree_in_the_project_file():
    lines = PROJECT_DIFF.splitlines()
    before = "".join(f"{line[1:]}\n" for line in lines if line[:1] != "+")
    drafts = [folder("shop", "marts"), folder("shop", "more", "no"), folder("shop", "more", "2026")]
    assert merged(before, drafts) == ("".join(f"{line[1:]}\n" for line in lines), drafts)


def test_a_last_line_with_no_end_is_given_none():
    last = "- name: b\n  description: >\n    words"
    assert merged(f"models:\n- name: a\n{last}", [A])[0].endswith(last)


def test_a_draft_that_is_refused_keeps_no_other_out():
    result = merged_with_hint("models:\n- {name: a}\n- name: b\n", [A, draft("b")])
    assert result.added == [draft("b")]
    assert result.refused == [(A, "line 2 is in flow style, with brackets or braces")]


def test_a_file_says_once_how_to_confirm_a_draft():
    text = merged_with_hint("models:\n- name: c\n- name: b\n- name: a\n", [A, draft("b")]).text
    text = merged_with_hint(text, [draft("c")]).text
    assert [HOW_TO_CONFIRM in entry for entry in text.split("- name:")[1:]] == [False, True, False]


@pytest.mark.parametrize("text", ["", "# Nothing yet", "---\n", "models:\n"])
def test_an_empty_file_takes_a_new_entry(text):
    new, _ = merged(text, [draft("a", is_described=False)])
    entry = {"name": "a", "data_tests": [A.entries[-1].content]}
    assert (new.startswith(text), yaml.safe_load(new)) == (True, {"models": [entry]})


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("models:\n- {name: a}", "line 2 is in flow style"),
        ("models: [{name: a}]", "line 1 is in flow style"),
        ("models:\n- name: a\n  tests: [x]", "line 3 is in flow style"),
        ("models:\n- name: a\n  tests: null", "line 3 gives `tests` a value that is not a list"),
        ("models:\n- &x\n  name: a\n- <<: *x\n  name: b", "line 2 is shared through the anchor &x"),
        ("x: &x\n- t\nmodels:\n- name: a\n  tests: *x", "line 1 is shared through the anchor &x"),
        ("x: &x {tests: [t]}\nmodels:\n- name: a\n  <<: *x", "line 3 takes `tests` from an anchor"),
        ("models:\n- name: \"{{ var('a') }}\"", "the name of a is not written out"),
        ("models:\n{% for a in b %}", "line 2 is not YAML"),
        ("models:\n- name: a\n  description: |+\n    kept\n\n", "change the meaning"),
        ("- a", "it is not a mapping"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(text, why):
    with pytest.raises(UnsafeError, match=why):
        merged(text, [A])


@pytest.mark.parametrize("others", [[], [draft("a", v=2, limit="9h")]])
def test_versions_that_share_tests_but_not_a_check_are_refused(others):
    text = "models:\n- name: a\n  tests:\n  - t\n  versions:\n  - v: 1\n  - v: 2\n"
    with pytest.raises(UnsafeError, match="with a test of its own, a would lose the model's"):
        merged(text, [draft("a", v=1), *others])


NAMES = ["a", "no", "1_000", "é è", "x: y", "#z", "'", "null", "- b", "😀"]
TEXTS = ["a # b", "one\n\n# two\n- three\n", "{{ doc('x') }} " * 9, "*a &b", ""]


def any_file(chance):
    """Sources, saved with any indents, quoting, comments and line ends."""

    def table(name):
        parts = {
            "name": name,
            "description": chance.choice(TEXTS),
            "columns": [{"name": "id", "tests": ["unique"], "description": chance.choice(TEXTS)}],
            chance.choice(["tests", "data_tests"]): ["t", {"u": {"v": [1]}}][
                : chance.randint(1, 2)
            ],
        }
        keys = ["name", *chance.sample(list(parts)[1:], chance.randint(0, 3))]
        return {key: parts[key] for key in chance.sample(keys, len(keys))}

    class Dumper(yaml.SafeDumper):
        def increase_indent(self, flow=False, indentless=False):
            return super().increase_indent(flow, indentless and chance.random() < 0.5)

        def represent_str(self, text):
            style = chance.choice([None, "|", ">", '"'] if text in TEXTS else [None] * 5 + ["'"])
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, Dumper.represent_str)
    sources = [
        {"name": name, "tables": list(map(table, chance.sample(NAMES, chance.randint(1, 3))))}
        for name in chance.sample(NAMES, chance.randint(1, 2))
    ]
    options = {"indent": chance.randint(2, 5), "width": 50, "explicit_start": chance.random() < 0.3}
    text = yaml.dump(
        {"sources": sources}, None, Dumper, sort_keys=False, allow_unicode=True, **options
    )
    lines = text.splitlines()
    for _ in range(3):
        at, noisy = chance.randint(0, len(lines)), lines.copy()
        noisy.insert(at, " " * chance.randint(0, 12) + chance.choice(["", "# name: a"]))
        try:
            is_same = yaml.load("\n".join([*noisy, ""]), yaml.CSafeLoader) == {"sources": sources}
        except yaml.YAMLError:
            is_same = False
        lines = noisy if is_same else lines
    end = chance.choice(["\n", "\r\n"])
    return sources, chance.choice(["", "\N{BYTE ORDER MARK}"]) + end.join([*lines, ""])


@pytest.mark.parametrize("seed", range(2))
def test_any_file_gains_its_tests_and_keeps_every_line(seed):
    chance = random.Random(seed)
    for _ in range(25):
        sources, before = any_file(chance)
        expected, drafts = deepcopy(sources), []
        for source in expected:
            free = sorted(set(NAMES) - {table["name"] for table in source["tables"]})
            source["tables"] += [
                {"name": name} for name in chance.sample(free, chance.randint(0, 1))
            ]
            for table in source["tables"]:
                if table["name"] in free or chance.random() < 0.7:
                    notes = tuple(chance.sample(TEXTS, chance.randint(0, 2)))
                    drafts += [
                        draft(table["name"], source=source["name"], notes=notes, is_described=False)
                    ]
                    key = "tests" if "tests" in table else "data_tests"
                    table[key] = [*table.get(key, []), drafts[-1].entries[-1].content]

        after, _ = merged(before, drafts)
        assert yaml.load(after, yaml.CSafeLoader) == {"sources": expected}
        kept = iter(after.splitlines(keepends=True))
        assert all(line in kept for line in before.splitlines(keepends=True))
        assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)
        assert merged(after, drafts) == (after, [])


# On the disk

PLAIN = "models:\n  - name: a\n"


@pytest.fixture
def project(tmp_path):
    for folder in ("shop", "shop/dbt_packages/theirs"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "dbt_project.yml").touch()
    return tmp_path / "shop"


def test_a_link_within_the_project_stays_a_link_and_its_file_keeps_its_mode(project):
    file, link = project / "real.yml", project / "link.yml"
    file.write_text(PLAIN)
    file.chmod(0o640)
    link.symlink_to(file)
    assert add_to_file(link, [A], project) == ([A], [])
    assert (link.is_symlink(), file.stat().st_mode & 0o777) == (True, 0o640)
    assert file.read_text() == merged_with_hint(PLAIN, [A]).text


@pytest.mark.parametrize(
    ("name", "content", "mode", "why"),
    [
        ("dbt_packages/theirs/a.yml", PLAIN.encode(), 0o644, "in a package or outside the project"),
        ("../a.yml", PLAIN.encode(), 0o644, "in a package or outside the project"),
        ("a.yml", PLAIN.encode(), 0o444, "it is read-only"),
        ("a.yml", PLAIN.encode("utf-16"), 0o644, "it is not text in UTF-8"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_left(project, name, content, mode, why):
    file, link = project / name, project / "link.yml"
    file.write_bytes(content)
    file.chmod(mode)
    link.symlink_to(file)
    added, [(_, reason)] = add_to_file(link, [A], project)
    assert (added, reason.endswith(why), file.read_bytes()) == ([], True, content)


def test_a_full_disk_leaves_the_old_file_and_no_other(project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (project / "a.yml").write_text(PLAIN)
    monkeypatch.setattr(os, "fsync", full)
    why = "it cannot be replaced (No space left on device)"
    assert add_to_file(project / "a.yml", [A], project) == ([], [(A, why)])
    assert {path.name: path.read_text() for path in project.iterdir() if path.is_file()} == {
        "a.yml": PLAIN,
        "dbt_project.yml": "",
    }
