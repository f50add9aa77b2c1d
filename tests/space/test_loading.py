"""Spaces from dicts, and from ConfigSpace, which is itself the reference."""

import itertools
import pickle
import warnings

import numpy as np
import pytest

from dualtune.errors import InputError
from dualtune.space.loading import as_space


def test_a_dict_gives_lists_and_ranges():
    space = as_space(
        {"a": [np.int64(1), "x", None], "n": (1, 3), "r": (0, 1.0), "l": (1e-8, 1, "log")}
    )
    rng = np.random.default_rng(0)
    drawn = [space.sample(rng) for _ in range(300)]
    assert {repr(each["a"]) for each in drawn} == {"1", "'x'", "None"}
    assert {repr(each["n"]) for each in drawn} == {"1", "2", "3"}
    assert len({each["r"] for each in drawn}) > 200
    assert 1e-8 <= min(each["l"] for each in drawn) < 1e-7
    assert 1e-5 < np.median([each["l"] for each in drawn]) < 1e-3


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"a": ("x", "y")}, "needs a list of values"),
        ({"a": (1, 2, 3)}, "needs a list of values"),
        ({"a": (True, False)}, "needs a list of values"),
        ({"a": (2, 1)}, "from low to high"),
        ({"a": (0, 1, "log")}, "above 0"),
        ({"a": [len]}, "must be text, numbers"),
        ({1: [1]}, "name must be text"),
        ([("a", [1])], "not a list"),
        ("missing.txt", "missing.txt: No such file"),
    ],
)
def test_a_bad_space_names_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        as_space(given)


@pytest.fixture
def cs():
    return pytest.importorskip("ConfigSpace")


def every_kind(cs):
    space = cs.ConfigurationSpace({"c": ["x", "y", "z"], "n": (1, 3), "m": (1, 3), "k": "fixed"})
    space.add(cs.OrdinalHyperparameter("o", ["low", "mid", "high"]))
    space.add(*(cs.Categorical(name, ["on"]) for name in "pqrs"))
    c, n, m, o, p, q, r, s = (space[name] for name in "cnmopqrs")
    space.add(
        cs.InCondition(n, c, ["x", "y"]),
        cs.NotEqualsCondition(p, m, 2),
        cs.GreaterThanCondition(q, o, "low"),
        cs.AndConjunction(cs.LessThanCondition(r, n, 3), cs.EqualsCondition(r, o, "mid")),
        cs.OrConjunction(cs.GreaterThanCondition(s, n, 2), cs.LessThanCondition(s, o, "mid")),
        cs.ForbiddenAndConjunction(
            cs.ForbiddenEqualsClause(c, "y"), cs.ForbiddenInClause(o, ["mid", "high"])
        ),
        cs.ForbiddenAndConjunction(
            cs.ForbiddenGreaterThanClause(m, 2), cs.ForbiddenEqualsClause(c, "z")
        ),
        cs.ForbiddenLessThanRelation(m, n),
    )
    return space


@pytest.mark.parametrize("form", ["object", "json", "yaml"])
def test_the_allowed_configurations_are_those_that_configspace_samples(cs, tmp_path, form):
    theirs = given = every_kind(cs)
    if form != "object":
        getattr(theirs, f"to_{form}")(given := tmp_path / f"space.{form}")
    pickled = pickle.dumps(as_space(given))
    assert b"ConfigSpace" not in pickled
    ours = pickle.loads(pickled)
    lists = [getattr(each, "values", (1, 2, 3)) for each in ours.parameters.values()]
    grid = [dict(zip(ours.parameters, row, strict=True)) for row in itertools.product(*lists)]
    allowed = [each for each in map(ours.active, grid) if not ours.forbids(each)]
    theirs.seed(0)
    sampled = theirs.sample_configuration(1000)
    assert {frozenset(each.items()) for each in allowed} == {
        frozenset(dict(each).items()) for each in sampled
    }
    assert ours.defaults() == dict(theirs.get_default_configuration())


OLD = """# a solver
rule {a, b} [a]
depth [1, 100] [10]il
rate [1e-8, 1] [0.001] l
Conditionals:
depth | rule in {a}
Forbidden:
{rule=b, rule=a}
"""
NEW = """rule categorical {a, b} [a]
depth\tinteger [1, 100] [10] log
rate real [1e-8, 1] [0.001]log  # a comment
depth | rule == a
{rule=b, rule=a}
"""


@pytest.mark.parametrize("name", ["space.pcs", "params.txt"])
@pytest.mark.parametrize("text", [OLD, NEW], ids=["old", "new"])
def test_both_forms_of_pcs(cs, tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    with warnings.catch_warnings(action="error"):
        space = as_space(tmp_path / name)
    assert space.defaults() == {"rule": "a", "depth": 10, "rate": 0.001}
    depth, rate = space.parameters["depth"], space.parameters["rate"]
    assert (depth.integer, depth.log, rate.integer, rate.log) == (True, True, False, True)
    assert space.active({"rule": "b", "depth": 3}) == {"rule": "b"}
    assert len(space.forbidden) == 1


@pytest.mark.parametrize(
    "line", ["x real (0, 1) (0.5)", "x real [1, 2] [1] LOG", "depth | rule == a and rule == b"]
)
def test_a_pcs_line_that_configspace_would_skip_in_whole_or_in_part_is_refused(cs, tmp_path, line):
    (tmp_path / "space.pcs").write_text(NEW + line)
    with pytest.raises(InputError, match=r"space\.pcs, line 6: not a parameter"):
        as_space(tmp_path / "space.pcs")


@pytest.mark.parametrize("text", ["", "[1", '{"depth": [1, 20]}', "[1, 2]"])
def test_json_that_is_no_space_gets_one_line(cs, tmp_path, text):
    (tmp_path / "space.json").write_text(text)
    with pytest.raises(InputError, match=r"^\S+space\.json: [^\n]+$"):
        as_space(tmp_path / "space.json")


def test_a_dict_saved_as_json_is_told_what_to_write(cs, tmp_path):
    (tmp_path / "space.json").write_text('{"depth": [1, 20]}')
    with pytest.raises(InputError, match="not a space as ConfigSpace writes it"):
        as_space(tmp_path / "space.json")
