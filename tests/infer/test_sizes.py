import operator

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from netglass.operators.sizes import at_most, larger, lowest, smaller, symbol

A, B = symbol("a"), symbol("b", low=0)
OPERATIONS = {
    operator.add: operator.add,
    operator.sub: operator.sub,
    operator.mul: operator.mul,
    operator.floordiv: operator.floordiv,
    smaller: min,
    larger: max,
}
trees = st.recursive(
    st.sampled_from("ab") | st.integers(-4, 12),
    lambda inner: st.tuples(st.sampled_from(list(OPERATIONS)), inner, inner),
    max_leaves=7,
)


def evaluate(tree, names, *, symbolic):
    if not isinstance(tree, tuple):
        return names.get(tree, tree)
    operation, *operands = tree
    values = [evaluate(operand, names, symbolic=symbolic) for operand in operands]
    return (operation if symbolic else OPERATIONS[operation])(*values)


@settings(max_examples=1500)
@given(trees, trees, st.integers(1, 40), st.integers(0, 40))
def test_simplifying_keeps_values_and_bounds_hold(first, second, a, b):
    names = {"a": a, "b": b}
    try:
        expected = [evaluate(tree, names, symbolic=False) for tree in (first, second)]
    except ZeroDivisionError:
        assume(False)
    sizes = [evaluate(tree, {"a": A, "b": B}, symbolic=True) for tree in (first, second)]

    assert [eval(str(size), names) for size in sizes] == expected
    assert lowest(sizes[0]) <= expected[0]
    assert not at_most(*sizes) or expected[0] <= expected[1]


def test_simplest_forms():
    assert A * B * 12 // (A * 4) == 3 * B
    assert (2 * A * A + A - 1) // (A + 1) == 2 * A - 1
    assert str(((A - 1) // 2 + 1 - 1) // 2 + 1) == "(a+3)//4"
    assert larger(A, smaller(A, 512)) == A
    assert str(symbol("past + 1") * 2) == "2*(past + 1)"
