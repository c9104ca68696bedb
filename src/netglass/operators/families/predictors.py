"""The linear models, support vector machines and trees of ai.onnx.ml."""

from __future__ import annotations

from netglass.model.graph import Node
from netglass.operators.call import Call, Result, Rule, ShapeConflictError
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, between, words
from netglass.operators.demands import needs, require, same_length, when_given
from netglass.operators.entry import define
from netglass.operators.facts import Fact
from netglass.operators.families.features import classes, listed, rows
from netglass.operators.lanes import all_but_last
from netglass.operators.layout import Layout
from netglass.operators.sizes import Size

LAYER = Category.LAYER
_MOST_NODES_FOLLOWED = 20_000
_TRANSFORMS = {"post_transform": words("NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT")}


def is_large_forest(node: Node) -> bool:
    """Following its links would slow every command that infers shapes, so they are not checked."""
    features = node.get("nodes_featureids")
    return isinstance(features, tuple) and len(features) > _MOST_NODES_FOLLOWED


def _classifier(call: Call) -> list[Result]:
    (dtype, count), batch = classes(call), rows(call)
    if (scores := len(call.items("intercepts"))) > 1:
        count = scores
    return [Fact(dtype, (batch,)), (batch, count if count > 1 else call.fresh())]


def _require_coefficients(call: Call, results: int) -> None:
    Layout(X="features | _ features", where="results * features <= coefficients_given")(
        call, results=results, coefficients_given=len(call.items("coefficients"))
    )


def _linear_classes(call: Call) -> None:
    results, labels = len(call.items("intercepts")), classes(call)[1]
    require(
        results and len(call.items("coefficients")) % results == 0,
        "it needs intercepts, and as many rows of coefficients",
    )
    require(
        not (call.items("classlabels_strings") and call.items("classlabels_ints")),
        "it has two lists of classlabels",
    )
    if results > 1 or call.items("classlabels_strings"):
        require(
            labels >= results if results > 1 else labels == 2,
            f"it has {labels} classlabels for {results} intercepts",
        )
    _require_coefficients(call, results)


def _linear_macs(call: Call) -> Size:
    return rows(call) * len(call.items("coefficients"))


def _svm_classifier(call: Call) -> list[Result]:
    (dtype, count), batch = classes(call), rows(call)
    # Without probabilities, support vectors give one score for each pair of classes.
    by_pairs = call.ints("vectors_per_class") and not call.attribute("prob_a") and count > 2
    return [Fact(dtype, (batch,)), (batch, count * (count - 1) // 2 if by_pairs else count)]


def _support_vectors(call: Call) -> None:
    is_classifier, count = call.node.op_type == "SVMClassifier", classes(call)[1]
    vectors = (
        sum(call.ints("vectors_per_class")) if is_classifier else call.integer("n_supports", 0)
    )
    given, stored = len(call.items("coefficients")), len(call.items("support_vectors"))
    require(len(call.items("kernel_params")) == 3, "kernel_params must be gamma, coef0 and degree")
    require(count or not is_classifier, "it needs classlabels")
    if vectors > 0:
        require(stored and stored % vectors == 0, f"support_vectors must hold {vectors} vectors")
        require(
            given >= vectors * max(count - 1, 1),
            f"it has too few coefficients for {vectors} vectors",
        )
        if is_classifier:
            require(
                len(call.ints("vectors_per_class")) == count,
                f"vectors_per_class must have {count} items",
            )
            pairs = count * (count - 1) // 2
            for name in ("rho", "prob_a"):
                require(
                    not 0 < len(call.items(name)) < pairs,
                    f"{name} must have an item for each pair of classes",
                )
    features = stored // vectors if vectors > 0 else given // max(count, 1)
    Layout(X="features | _ features")(call, features=features)


def _features_exist(call: Call) -> None:
    modes, features = call.items("nodes_modes"), call.ints("nodes_featureids")
    if call.node.op_type != "TreeEnsemble":
        features = [each for each, mode in zip(features, modes, strict=False) if mode != b"LEAF"]
    Layout(X="_ _" if call.opset >= 3 else "_ | _ _")(call)
    width, last = call.shape(0)[-1], max(features, default=-1)
    require(min(features, default=0) >= 0, "a node asks for a negative feature")
    require(
        not isinstance(width, int) or last < width,
        f"a node asks for feature {last}, and {call.named(0)} has {width}",
    )


def _linked_trees(call: Call) -> None:
    """Nodes and weights name each other by tree and number."""
    if is_large_forest(call.node):
        return
    prefix = "class" if call.node.op_type == "TreeEnsembleClassifier" else "target"
    same_length("nodes_nodeids nodes_treeids nodes_featureids nodes_modes")(call)
    same_length("nodes_nodeids nodes_truenodeids nodes_falsenodeids")(call)
    same_length(f"{prefix}_ids {prefix}_nodeids {prefix}_treeids")(call)
    weights = listed(call, f"{prefix}_weights", f"{prefix}_weights_as_tensor")[1]
    require(weights == len(call.ints(f"{prefix}_ids")), f"each of {prefix}_ids needs a weight")
    trees, numbers = call.ints("nodes_treeids"), call.ints("nodes_nodeids")
    require(
        listed(call, "nodes_values", "nodes_values_as_tensor")[1] == len(trees),
        "each node needs one of nodes_values",
    )
    nodes = set(zip(trees, numbers, strict=True))
    require(len(nodes) == len(trees), "a tree has two nodes of one number")
    named = set(zip(call.ints(f"{prefix}_treeids"), call.ints(f"{prefix}_nodeids"), strict=True))
    for side in ("nodes_truenodeids", "nodes_falsenodeids"):
        links = zip(trees, call.ints(side), call.items("nodes_modes"), strict=True)
        for number, (tree, child, mode) in zip(numbers, links, strict=True):
            if mode != b"LEAF":
                require(child != number, f"node {number} of tree {tree} leads to itself")
                named.add((tree, child))
    if missing := named - nodes:
        tree, number = min(missing)
        raise ShapeConflictError(f"tree {tree} has no node {number}")
    count = classes(call)[1] if prefix == "class" else call.integer("n_targets", 0)
    require(count > 0, f"it has no {prefix} to give")
    require(
        all(0 <= each < count for each in call.ints(f"{prefix}_ids")),
        f"{prefix}_ids must be below {count}",
    )
    base = len(call.items("base_values"))
    require(
        base in (0, count) or (count == 2 and prefix == "class"),
        f"base_values must have {count} items",
    )


def _flat_trees(call: Call) -> None:
    if is_large_forest(call.node):
        return
    same_length(
        "nodes_featureids nodes_trueleafs nodes_falseleafs nodes_truenodeids nodes_falsenodeids"
    )(call)
    when_given(
        "nodes_missing_value_tracks_true",
        same_length("nodes_featureids nodes_missing_value_tracks_true"),
    )(call)
    (dtype, splits), nodes = listed(call, "nodes_splits"), len(call.ints("nodes_featureids"))
    leaves = listed(call, "leaf_weights")[1]
    require(call.input(0).dtype in (0, dtype), f"the input must be {dtype}, like nodes_splits")
    require(
        splits == nodes and leaves == len(call.ints("leaf_targetids")),
        "each node needs a split, and each leaf a weight",
    )
    require(all(0 <= root < nodes for root in call.ints("tree_roots")), "tree_roots must be nodes")
    for side in ("true", "false"):
        for child, is_leaf in zip(
            call.ints(f"nodes_{side}nodeids"), call.ints(f"nodes_{side}leafs"), strict=True
        ):
            require(
                0 <= child < (leaves if is_leaf else nodes),
                f"nodes_{side}nodeids holds {child}, which does not exist",
            )
    count, targets = call.integer("n_targets"), call.ints("leaf_targetids")
    for leaf in _leaves_reached(call):
        require(0 <= targets[leaf] < count, f"leaf_targetids must be below {count}")


def _leaves_reached(call: Call) -> list[int]:
    sides = [
        (call.ints(f"nodes_{side}nodeids"), call.ints(f"nodes_{side}leafs"))
        for side in ("true", "false")
    ]
    leaves: list[int] = []
    for root in call.ints("tree_roots"):
        pending, seen = [root], set[int]()
        while pending:
            require((node := pending.pop()) not in seen, f"two paths lead to node {node}")
            seen.add(node)
            for children, are_leaves in sides:
                (leaves if are_leaves[node] else pending).append(children[node])
    return leaves


def _targets(name: str) -> Rule:
    return lambda call: (rows(call), call.integer(name))


_KERNELS = _TRANSFORMS | {
    "kernel_type": words("LINEAR POLY RBF SIGMOID"),
    "vectors_per_class": NOT_NEGATIVE,
}
_TREES = _TRANSFORMS | {
    "nodes_modes": words(
        "LEAF BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ BRANCH_MEMBER"
    ),
    "aggregate_function": words("SUM AVERAGE MIN MAX"),
}

define(
    "ml:LinearClassifier",
    LAYER,
    _classifier,
    accepts=_TRANSFORMS,
    demands=[_linear_classes],
    macs=_linear_macs,
    lanes=all_but_last(1),
)
define(
    "ml:LinearRegressor",
    LAYER,
    _targets("targets"),
    accepts=_TRANSFORMS | {"targets": POSITIVE},
    demands=[
        needs("coefficients"),
        lambda call: _require_coefficients(call, call.integer("targets")),
    ],
    macs=_linear_macs,
    lanes=all_but_last(1),
)
define(
    "ml:SVMClassifier",
    LAYER,
    _svm_classifier,
    accepts=_KERNELS,
    demands=[needs("coefficients rho"), same_length("prob_a prob_b"), _support_vectors],
    lanes=all_but_last(1),
)
define(
    "ml:SVMRegressor",
    LAYER,
    lambda call: (rows(call), 1),
    accepts=_KERNELS,
    demands=[needs("coefficients rho"), _support_vectors],
    lanes=all_but_last(1),
)
define(
    "ml:TreeEnsembleClassifier",
    LAYER,
    _classifier,
    accepts=_TREES,
    demands=[_linked_trees, _features_exist],
    lanes=all_but_last(1),
)
define(
    "ml:TreeEnsembleRegressor",
    LAYER,
    _targets("n_targets"),
    accepts=_TREES,
    demands=[_linked_trees, _features_exist],
    lanes=all_but_last(1),
)
define(
    "ml:TreeEnsemble",
    LAYER,
    _targets("n_targets"),
    accepts={
        "n_targets": POSITIVE,
        "post_transform": between(0, 4),
        "aggregate_function": between(0, 3),
    },
    demands=[_flat_trees, _features_exist],
    lanes=all_but_last(1),
)
