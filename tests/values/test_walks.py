"""One walk each packs, compares, copies and shows a value of any kind."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.values import AnyOrder, Do, Foreign, Seeded, copy, inside, pack, same, show, unpack

KEYS = st.none() | st.booleans() | st.integers() | st.text(max_size=3)
VALUES = st.recursive(
    KEYS | st.floats(allow_nan=False) | st.just(Path("a/b.txt")) | st.builds(Seeded, st.just(1)),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.sets(KEYS, max_size=3)
        | st.frozensets(KEYS, max_size=3)
        | st.builds(Do, st.just("Point"), inner)
    ),
    max_leaves=10,
)
SEEDED = settings(database=None, deadline=None, derandomize=True, max_examples=150)


@SEEDED
@given(VALUES)
def test_a_packed_value_comes_back_the_same(value):
    back = unpack(pack(value), {})
    assert same(value, back) and show(value) == show(back)


@SEEDED
@given(VALUES)
def test_a_copy_shares_nothing_that_can_change(value):
    held = [value]
    other = copy(held)
    assert same(held, other)
    changeable = [it for it in inside(held) if type(it) in (list, dict, set)]
    assert set(map(id, changeable)).isdisjoint(map(id, inside(other)))


def test_any_order_still_counts_repeats_and_types():
    found = [[1, 2, 1], [1, 2, 2], [1, 2], (1, 1, 2), [1, True, 2]]
    assert [same(AnyOrder([1, 1, 2]), it) for it in found] == [True, False, False, False, False]


def test_a_list_that_holds_itself_is_too_large():
    endless = []
    endless.append(endless)
    back = unpack(pack(endless), {})
    assert type(back) is Foreign and not same(back, endless)
