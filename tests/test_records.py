"""The light dataclasses against the real ones."""

import copy
import dataclasses
import inspect
import pickle

import pytest

from vocable import records
from vocable.spec import Bpe, Squeeze


def define(module):
    @module.dataclass(frozen=True)
    class Point:
        x: int
        blob: bytes = module.field(repr=False)
        y: int = 2
        tag: str = module.field(default="t", repr=False)

    return Point


Light, Real = define(records), define(dataclasses)


def outcome(action, cls):
    try:
        return action(cls)
    except (TypeError, dataclasses.FrozenInstanceError) as error:
        return type(error)


@pytest.mark.parametrize(
    "action",
    [
        lambda cls: vars(cls(1, b"b")),
        lambda cls: vars(cls(1, tag="u", blob=b"")),
        lambda cls: cls(1),
        lambda cls: cls(1, b"", 3, "u", 5),
        lambda cls: cls(1, b"", x=1),
        lambda cls: cls(1, b"", z=1),
        lambda cls: cls(1, z=1),
        lambda cls: repr(cls(1, b"b")),
        lambda cls: (cls(1, b"") == cls(1, b"", 2), cls(1, b"") == cls(1, b"", 3), cls(1, b"") == (1, b"", 2, "t")),
        lambda cls: hash(cls(1, b"b")),
        lambda cls: setattr(cls(1, b""), "x", 2),
        lambda cls: delattr(cls(1, b""), "x"),
        lambda cls: (cls.__match_args__, cls.y, cls.tag, hasattr(cls, "blob")),
        lambda cls: [(field.name, field.type, field.default, field.repr) for field in dataclasses.fields(cls)],
        lambda cls: dataclasses.asdict(dataclasses.replace(cls(1, b""), y=5)),
        lambda cls: dataclasses.asdict(records.replace(cls(1, b""), y=5)),
        lambda cls: records.replace(cls(1, b""), z=5),
        lambda cls: vars(copy.deepcopy(cls(1, b""))),
        lambda cls: [(name, p.default) for name, p in inspect.signature(cls).parameters.items()],
        lambda cls: vars(dataclasses.make_dataclass("More", [("z", int, 0)], bases=(cls,), frozen=True)(1, b"", z=4)),
    ],
)
def test_they_behave_alike(action):
    assert outcome(action, Light) == outcome(action, Real)


def test_they_pickle_and_tell_classes_apart():
    assert pickle.loads(pickle.dumps(Bpe("ids", suffix="x"))) == Bpe("ids", suffix="x")
    assert Squeeze() == Squeeze()
    assert Light(1, b"") != Real(1, b"")
