"""Every kind of value. A new kind is one file in this folder, and its line in `KINDS`."""

from __future__ import annotations

from grader.core.values.kinds import (
    containers,
    objects,
    own,
    patterns,
    plain,
    standard,
    steps,
    tables,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.core.values.kind import Kind

OBJECT = objects.ObjectKind()
# A type belongs to the first that owns it.
KINDS: tuple[Kind, ...] = (
    tables.ScalarKind(),
    tables.TableKind(),
    plain.ConstantKind(),
    plain.IntKind(),
    plain.FloatKind(),
    plain.TextKind(),
    plain.PathKind(),
    objects.SeededKind(),
    objects.RaisedKind(),
    objects.ForeignKind(),
    standard.StandardKind(),
    *steps.KINDS,
    own.InstanceKind(),
    own.DoKind(),
    patterns.AnythingKind(),
    patterns.NearKind(),
    patterns.AnyOrderKind(),
    patterns.LooselyKind(),
    patterns.LikeKind(),
    objects.ErrorClassKind(),
    containers.SharedKind(),
    containers.ListKind(),
    containers.GridKind(),
    containers.TupleKind(),
    containers.SetKind(set),
    containers.SetKind(frozenset),
    containers.DictKind(),
    OBJECT,
)
BY_TAG = {kind.tag: kind for kind in KINDS if kind.tag}


class _KindOfType(dict[type, "Kind"]):
    def __missing__(self, cls: type) -> Kind:
        if len(self) > 1000:  # each load of a student's file makes new classes
            self.clear()
        kind = self[cls] = next(owner for owner in KINDS if owner.owns(cls))
        return kind


KIND_OF = _KindOfType()
