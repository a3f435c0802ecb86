"""The rules of docs/reference/internals.md that the linker cannot check."""

import re

from harness import ROOT

SOURCES = [
    path
    for part in ("core", "config", "proto", "daemon")
    for path in sorted((ROOT / part).rglob("*.[ch]"))
]


def folder_of(path):
    return path.split("/")[1 if path.startswith("daemon/") else 0]


def files_with(pattern, paths=SOURCES):
    return {str(path.relative_to(ROOT)) for path in paths if re.search(pattern, path.read_text())}


def test_a_folder_includes_only_those_before_it_in_the_manual():
    manual = (ROOT / "docs/reference/internals.md").read_text()
    table = re.findall(r"^\| `(\w+)/` \|", manual, re.M)
    assert set(table) == {folder_of(path) for path in files_with("")}
    for path in SOURCES:
        own = table.index(folder_of(str(path.relative_to(ROOT))))
        for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.M):
            assert table.index(folder_of(header)) <= own, f"{path.name} includes {header}"


def test_a_folder_of_core_includes_only_those_before_it_in_the_manual():
    manual = (ROOT / "docs/reference/internals.md").read_text()
    [row] = re.findall(r"^\| `core/` \|(.*)", manual, re.M)
    table = ["", *(f"{folder}/" for folder in re.findall(r"`(\w+)`", row))]
    for path in (ROOT / "core").rglob("*.[ch]"):
        own = table.index(re.match(r"(\w+/)?", str(path.relative_to(ROOT / "core")))[0])
        for folder in re.findall(r'^#include "core/(\w+/)', path.read_text(), re.M):
            assert table.index(folder) <= own, f"{path.name} includes core/{folder}"


def test_sql_is_only_in_the_store_and_in_studies():
    statement = r'"\s*(SELECT|INSERT|REPLACE|UPDATE|DELETE FROM|PRAGMA|CREATE)\b'
    assert {folder_of(path) for path in files_with(statement)} == {"store", "study"}


def test_every_insert_names_its_columns():
    migrations = sorted((ROOT / "daemon/store/migrations").glob("*.sql"))
    unnamed = r'\bINTO [\w.]+[\s"]+(VALUES|SELECT|WITH)\b'
    released = {"daemon/store/migrations/001-first-release.sql"}
    assert files_with(unnamed, SOURCES + migrations) == released
