"""ctypes believes whatever it is told, so what it is told is held to wasm_src/pixlift.h."""

import ctypes
import re

import pytest

from pixlift.backends.wasm import library, resize
from pixlift.geometry.plans import Axis, Job, Plan, Rule
from tools.toolchain import ROOT

HEADER = re.sub(r"//.*|pixlift::|\bconst ", "", (ROOT / "wasm_src/pixlift.h").read_text())
STRUCTS = dict(re.findall(r"(?s)struct (\w+) \{(.*?)\};", HEADER))
FUNCTIONS = {
    name: [result, *(re.sub(r"\s*\w+$", "", part.strip()) for part in parameters.split(","))]
    for result, name, parameters in re.findall(
        r"PIXLIFT_API (\S+) pixlift_(\w+)\(([^)]*)\)", HEADER
    )
}
NUMBERS = {
    "void": None,
    "int32_t": ctypes.c_int32,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}


def agree(c_type, ours):
    if c_type == "char*":
        return ours is ctypes.c_char_p
    if c_type == "void*":
        return ours in (ctypes.c_void_p, ctypes.py_object)
    if c_type.endswith("*"):
        is_struct = c_type[:-1] in STRUCTS
        return ours is ctypes.c_void_p or (
            is_struct and ours is ctypes.POINTER(getattr(library, c_type[:-1]))
        )
    if length := re.fullmatch(r"(\w+)\[(\d+)\]", c_type):
        return ours is NUMBERS[length[1]] * int(length[2])
    return ours is (getattr(library, c_type) if c_type in STRUCTS else NUMBERS[c_type])


def all_agree(c_types, ours):
    return len(c_types) == len(ours) and all(map(agree, c_types, ours))


def fields_of(struct):
    for declaration in filter(None, map(str.strip, STRUCTS[struct].split(";"))):
        declaration = re.sub(r".*\(\*(\w+)\).*", r"function* \1", declaration)
        c_type, names = declaration.split(maxsplit=1)
        for name, length in re.findall(r"(\w+)(\[\d+\])?", names):
            yield name, c_type + length


def test_every_function_has_a_signature():
    assert len(FUNCTIONS) == HEADER.count("PIXLIFT_API") - 1  # one is the macro's definition
    assert FUNCTIONS.keys() == library.SIGNATURES.keys()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_signature(name):
    assert all_agree(FUNCTIONS[name], library.SIGNATURES[name]), FUNCTIONS[name]


@pytest.mark.parametrize("name", sorted(STRUCTS.keys() - {"Axis", "Job"}))  # which are below
def test_a_struct(name):
    (names, c_types), ours = (
        zip(*fields_of(name), strict=True),
        dict(getattr(library, name)._fields_),
    )
    assert list(ours) == list(names)
    assert all_agree(c_types, ours.values()), c_types


def test_the_constants():
    constants = dict(re.findall(r"constexpr int32_t (\w+) = (-?\d+);", HEADER))
    assert int(constants["kRefused"]) == library.REFUSED
    assert int(constants["kLeastScratch"]) <= library.SCRATCH_BYTES


def test_each_of_a_jobs_integers_lands_in_its_field(monkeypatch):
    monkeypatch.setattr(resize, "number_of", {"nearest": 30, "down": 31, "across": 32}.get)
    plan = Plan("nearest", Rule("down", None), Rule("across", None), True, False, 22)
    job = Job(plan, Axis(10, 11, range(2, 5)), Axis(20, 21, range(6, 13)))
    names = [
        f"{name}.{part}" if part else name
        for name, c_type in fields_of("Job")
        for part in (dict(fields_of("Axis")) if c_type == "Axis" else [None])
    ]
    assert {c_type for name in ("Axis", "Job") for _, c_type in fields_of(name)} == {
        "int32_t",
        "Axis",
    }
    axis = ("rule", "old_length", "new_length", "start", "count")
    assert dict(zip(names, resize.integers(job, (40, 41), (100, 200)), strict=True)) == {
        "arithmetic": 30,
        "down_first": 1,
        "premultiply": 0,
        "weight_bits": 22,
        **{f"rows.{part}": n for part, n in zip(axis, (31, 10, 11, 2, 3), strict=True)},
        **{f"columns.{part}": n for part, n in zip(axis, (32, 20, 21, 6, 7), strict=True)},
        "top": 40,
        "left": 41,
        "out_top": 102,
        "out_left": 206,
    }
