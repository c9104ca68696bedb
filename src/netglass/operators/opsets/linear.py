"""Matrix products, and recurrent layers."""

from __future__ import annotations

from string import ascii_letters

from netglass.operators.families.einsum import einsum_sizes
from netglass.operators.opsets.operand import NotConvertibleError, TensorRef, Vocabulary
from netglass.operators.opsets.site import OpsetSite, Results, down_from, expansion, settings_of


@down_from(29, "Gemm")
def product_of_matrices(site: OpsetSite) -> Results | None:
    """The left operand may now have any rank, and a `beta` of 0 ignores even a NaN."""
    if site.real("beta") == 0:
        site[2] = None
    return None if site[0].rank == 2 else gemm(site)


@expansion("Gemm")
def gemm(site: OpsetSite) -> Results:
    left, right = (
        operand.transpose([*range(operand.rank - 2), operand.rank - 1, operand.rank - 2])
        if site.integer(f"trans{side}") and operand.rank > 1
        else operand
        for side, operand in (("A", site[0]), ("B", site[1]))
    )
    alpha, beta = site.real("alpha"), site.real("beta")
    site.refuse_unless(left.dtype.kind == "float" or alpha == beta == 1, "factors on integers")
    result = left @ right if alpha == 1 else left @ right * alpha
    return result + (site[2] if beta == 1 else site[2] * beta) if site.has(2) else result


@expansion("Einsum")
def einsum(site: OpsetSite) -> Results:
    """As products of two operands, from the left."""
    terms, output, sizes = einsum_sizes(site)
    spare = "".join(letter for letter in ascii_letters if letter not in sizes)
    dots = spare[: len(sizes.get(".", ()))]
    for at, term in enumerate(terms):
        count = site[at].rank - len(term) + 1
        terms[at] = term.replace(".", dots[len(dots) - count :] if count else "")
        site.refuse_unless(len(set(terms[at])) == len(terms[at]), "a diagonal")
    output, result, held = output.replace(".", dots), site[0], terms[0]
    for at, term in enumerate(terms[1:], 1):
        later = output + "".join(terms[at + 1 :])
        left = _summed(site.op, result, held, later + term)
        result, held = _contracted(*left, *_summed(site.op, site[at], term, later + left[1]), later)
    result, held = _summed(site.op, result, held, output)
    return result.transpose(list(map(held.index, output)))


def _summed(op: Vocabulary, x: TensorRef, letters: str, needed: str) -> tuple[TensorRef, str]:
    axes = [at for at, letter in enumerate(letters) if letter not in needed]
    kept = "".join(letter for letter in letters if letter in needed)
    return op.ReduceSum(x, axes=axes, keepdims=0) if axes else x, kept


def _contracted(
    a: TensorRef, first: str, b: TensorRef, second: str, needed: str
) -> tuple[TensorRef, str]:
    """One MatMul, whose result has the letters that both keep, then the first's, then the rest."""
    op = Vocabulary(a.sink)
    shared = [letter for letter in first if letter in second]
    batch, summed = ([x for x in shared if (x in needed) == is_kept] for is_kept in (True, False))
    rows, columns = ([x for x in letters if x not in shared] for letters in (first, second))
    for letter in summed:
        sizes = a.shape[first.index(letter)], b.shape[second.index(letter)]
        if sizes.count(1) == 1:
            raise NotConvertibleError("sums over an axis that it broadcasts")

    def matrices(x: TensorRef, letters: str, *groups: list[str]) -> TensorRef:
        moved = x.transpose([letters.index(each) for group in (batch, *groups) for each in group])
        if all(len(group) == 1 for group in groups):
            return moved
        merged = (op.ReduceProd(x.size(*map(letters.index, g))) if g else 1 for g in groups)
        return moved.reshape(*[0] * len(batch), *merged)

    result = matrices(a, first, rows, summed) @ matrices(b, second, summed, columns)
    if len(rows) != 1 or len(columns) != 1:
        own = [a.size(first.index(x)) for x in rows] + [b.size(second.index(x)) for x in columns]
        result = result.reshape(*[0] * len(batch), *own)
    return result, "".join(batch + rows + columns)


@down_from(14, "RNN GRU LSTM")
def time_first(site: OpsetSite) -> Results | None:
    if not site.take("layout"):
        return None
    inputs = [
        each.transpose([1, 0, 2]) if each and at in (0, 5, 6) else each
        for at, each in enumerate(site.operands)
    ]
    count = 3 if site.node.op_type == "LSTM" else 2
    every, *last = site.op.several(count, site.node.op_type, *inputs, **settings_of(site.node))
    return every.transpose([2, 0, 1, 3]), *(each.transpose([1, 0, 2]) for each in last)
