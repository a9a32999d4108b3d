from dataclasses import dataclass, field

import pytest

import gametools as gt
from gametools.cli.options import assignments, value_lists
from gametools.scenarios.pursuit import Pursuit
from gametools.settings import configure, setting


def test_text_is_parsed_to_the_type_of_the_default():
    changed = configure(
        Pursuit(), {"size": "5", "shaping": "No", "discount": 1, "max_steps": "1e3"}
    )
    assert changed == Pursuit(size=5, shaping=False, discount=1.0, max_steps=1000)
    assert type(changed.discount) is float and type(changed.max_steps) is int


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detla": 0.1}, "Did you mean 'delta'"),
        ({"delta": 2}, "delta must be from 0 to 1"),
        ({"alpha": "nan"}, "alpha must be a number"),
        ({"size": 4.5}, "size must be a whole number"),
        ({"shaping": "maybe"}, "true or false"),
        ({"observation": "ofsets"}, "Did you mean 'offsets'"),
        ({"episodes": 0}, "episodes must be from 1 to"),
        ({"episodes": 5, "steps": 5}, "not both"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(settings, message):
    with pytest.raises(gt.InputError, match=message):
        gt.simulate("pursuit", "tccla", **settings)


@dataclass
class Mine:
    gain: float = 1
    count: int = setting(1, "", within=(-float("inf"), 2_000))
    cap: int | None = None
    label: str | None = None
    walls: list[str] = field(default_factory=list)
    goals: tuple = ((0, 0),)


def test_a_users_settings_follow_their_annotations():
    given = {"gain": "0.5", "cap": "3", "label": "3", "walls": "['a']"}
    assert configure(Mine(), given) == Mine(gain=0.5, cap=3, label="3", walls=["a"])
    with pytest.raises(gt.InputError, match="count must be at most 2,000, not 2001"):
        configure(Mine(), {"count": 2001})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"actions": 3}, "a count or a list of names for each player"),
        ({"actions": ["stay", "go"]}, "a count or a list of names for each player"),
        ({"actions": [2.5]}, "a count or a list of names for each player"),
        ({"discount": None}, "discount must be a number"),
        ({"discount": 1.5}, "discount must be from 0 to 1"),
        ({"trial_every": -1}, "trial_every must be from 0 to"),
        ({"trial_every": 2.5}, "trial_every must be a whole number"),
    ],
)
def test_a_bad_spec_is_refused_with_the_cause(arguments, message):
    with pytest.raises(gt.InputError, match=message):
        gt.Spec(**{"actions": [2, 2]} | arguments)


def test_a_tuple_arrives_as_one_from_a_study_file_or_a_sweep():
    assert configure(Mine(), {"goals": [[1, 1], [2, 0]]}).goals == ((1, 1), (2, 0))
    swept = value_lists(["goals=((1, 1),), ((2,0),(3,0))"])["goals"]
    assert [configure(Mine(), {"goals": own}).goals for own in swept] == [
        ((1, 1),),
        ((2, 0), (3, 0)),
    ]
    with pytest.raises(gt.InputError, match=r"goals must be like \(\(0, 0\),\), not '\(1'"):
        configure(Mine(), {"goals": "(1"})
    with pytest.raises(gt.InputError, match="cap is given as both 1 and 2"):
        assignments(["cap=1", "cap = 2"])
