"""The operators of ai.onnx.ml that prepare features and label results."""

from __future__ import annotations

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.types import MapType, TensorType
from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, words
from netglass.operators.demands import (
    either,
    match,
    needs,
    not_empty,
    require,
    require_within,
    same_length,
    since,
)
from netglass.operators.entry import define
from netglass.operators.facts import OTHER, SEQUENCE, Fact
from netglass.operators.lanes import all_but_last, every_axis
from netglass.operators.layout import Layout
from netglass.operators.schemas import CONSTANT_DTYPES
from netglass.operators.shapes import like_input
from netglass.operators.sizes import Size

_KINDS = "tensor strings int64s floats"


def listed(call: Call, *names: str) -> tuple[DType, int]:
    """The type and the number of the items in the first of these attributes that has any."""
    for found in map(call.attribute, names):
        if found and found.type is AttributeType.TENSOR:
            return found.value.dtype, found.value.size
        if found and found.items and found.type.item in CONSTANT_DTYPES:
            return CONSTANT_DTYPES[found.type.item], len(found.items)
    return DType.UNDEFINED, 0


def classes(call: Call) -> tuple[DType, int]:
    return listed(call, "classlabels_strings", "classlabels_ints", "classlabels_int64s")


def rows(call: Call, position: int = 0) -> Size:
    shape = call.input(position).shape
    return call.fresh() if shape is None else shape[0] if len(shape) > 1 else 1


def _array_feature_extractor(call: Call) -> Result:
    shape, count = call.shape(0, least=1), call.input(1).size
    require_within(call, 1, 0, shape[-1], f"the last axis of {call.named(0)}")
    return (*(shape[:-1] or (1,)), call.fresh() if count is None else count)


def _category_mapper(call: Call) -> Result:
    other = {DType.STRING: DType.INT64, DType.INT64: DType.STRING}
    return Fact(other.get(call.input(0).dtype, DType.UNDEFINED), call.input(0).shape)


def _names(prefix: str) -> list[str]:
    return [f"{prefix}_{kind}" for kind in _KINDS.split()]


def _label_encoder(call: Call) -> Result:
    if call.opset < 2:
        return _category_mapper(call)
    return Fact(listed(call, *_names("values"))[0], call.input(0).shape)


def _keys_have_values(call: Call) -> None:
    for prefix in ("keys", "values"):
        either(" ".join(_names(prefix)))(call)
    (dtype, keys), (_, values) = listed(call, *_names("keys")), listed(call, *_names("values"))
    require(keys == values, f"it has {keys} keys and {values} values")
    require(
        call.input(0).dtype in (DType.UNDEFINED, dtype), f"the input must be {dtype}, like the keys"
    )


def _cast_map(call: Call) -> Result:
    dtypes = {"TO_FLOAT": DType.FLOAT32, "TO_STRING": DType.STRING, "TO_INT64": DType.INT64}
    count = call.integer("max_map") if call.text("map_form") == "SPARSE" else call.fresh()
    return Fact(dtypes[call.text("cast_to")], (1, count))


def _dict_vectorizer(call: Call) -> Result:
    given = call.input(0).other
    if not isinstance(given, MapType):
        return None
    name = "string_vocabulary" if given.key is DType.STRING else "int64_vocabulary"
    needs(name)(call)
    held = given.value.dtype if isinstance(given.value, TensorType) else DType.UNDEFINED
    return Fact(held, (1, len(call.items(name))))


def _feature_vectorizer(call: Call) -> Result:
    widths = call.ints("inputdimensions")
    require(
        len(widths) == len(call.inputs),
        f"it has {len(widths)} inputdimensions for {len(call.inputs)} inputs",
    )
    count = rows(call)
    for position in (at for at, fact in enumerate(call.inputs) if fact and fact.shape is not None):
        call.shape(position, least=1)
        match(call, rows(call, position), count, lambda: "all inputs must have as many rows")
    return count, sum(widths)


def _imputed_like_input(call: Call) -> None:
    if dtype := call.input(0).dtype:
        needs("imputed_value_floats" if dtype.kind == "float" else "imputed_value_int64s")(call)


def _scale_for_each_feature(call: Call) -> None:
    shape, count = call.shape(0, least=1), len(call.items("scale"))
    if count > 1:
        match(
            call,
            shape[:2][-1],
            count,
            lambda: f"{call.named(0)} must have the {count} features of scale",
        )


def _known_categories(call: Call) -> None:
    for value in () if call.integer("zeros", 1) else call.input(0).values or ():
        if isinstance(value, int):
            require(value in call.ints("cats_int64s"), f"with zeros=0, {value} must be a category")


def _zip_map(call: Call) -> Result:
    scores = MapType(classes(call)[0], TensorType(DType.FLOAT32, ()))
    return Fact(kind=SEQUENCE, element=Fact(kind=OTHER, other=scores))


def _score_for_each_class(call: Call) -> None:
    Layout(X="classes | _ classes")(call, classes=classes(call)[1])


PLAIN = Category.OTHER

define(
    "ml:ArrayFeatureExtractor",
    PLAIN,
    _array_feature_extractor,
    limits=[not_empty("Y")],
    lanes=all_but_last(1),
)
define("ml:Binarizer", PLAIN, like_input, lanes=every_axis)
define(
    "ml:CastMap",
    PLAIN,
    _cast_map,
    accepts={"cast_to": words("TO_FLOAT TO_STRING TO_INT64"), "map_form": words("DENSE SPARSE")},
)
define(
    "ml:CategoryMapper",
    PLAIN,
    _category_mapper,
    demands=[needs("cats_strings"), same_length("cats_strings cats_int64s")],
    lanes=every_axis,
)
define("ml:DictVectorizer", PLAIN, _dict_vectorizer)
define(
    "ml:FeatureVectorizer",
    PLAIN,
    _feature_vectorizer,
    accepts={"inputdimensions": NOT_NEGATIVE},
    lanes=lambda call: all_but_last(1, *range(len(call.inputs)))(call),
)
define(
    "ml:Imputer",
    PLAIN,
    like_input,
    demands=[
        either("imputed_value_floats imputed_value_int64s"),
        _imputed_like_input,
        Layout(X="_ ..."),
    ],
    lanes=all_but_last(1),
)
define(
    "ml:LabelEncoder",
    PLAIN,
    _label_encoder,
    demands=[since(2, _keys_have_values)],
    lanes=every_axis,
)
define(
    "ml:Normalizer",
    PLAIN,
    like_input,
    accepts={"norm": words("MAX L1 L2")},
    demands=[Layout(X="_ | _ _")],
    lanes=all_but_last(1),
)
define(
    "ml:OneHotEncoder",
    PLAIN,
    lambda call: (*call.shape(0), listed(call, "cats_strings", "cats_int64s")[1]),
    demands=[either("cats_strings cats_int64s"), _known_categories],
    lanes=every_axis,
)
define(
    "ml:Scaler",
    PLAIN,
    like_input,
    demands=[needs("scale"), same_length("scale offset"), _scale_for_each_feature],
    lanes=all_but_last(1),
)
define(
    "ml:ZipMap",
    PLAIN,
    _zip_map,
    demands=[either("classlabels_strings classlabels_int64s"), _score_for_each_class],
    lanes=all_but_last(1),
)
