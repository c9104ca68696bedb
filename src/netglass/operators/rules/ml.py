"""The classical machine learning operators of ai.onnx.ml."""

from __future__ import annotations

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.types import MapType, TensorType
from netglass.operators.call import ML, Call, Result, shape_rule
from netglass.operators.facts import OTHER, SEQUENCE, Fact
from netglass.operators.rules.elementwise import like_input
from netglass.operators.sizes import Size

_DTYPES = {AttributeType.STRINGS: DType.STRING, AttributeType.INTS: DType.INT64}


def _labels(call: Call, *names: str) -> tuple[DType, int]:
    """The type and the number of the items in the first of these attributes that has any."""
    found = (each for each in map(call.attribute, names) if each and each.items)
    return next(((_DTYPES[each.type], len(each.items)) for each in found), (DType.UNDEFINED, 0))


def _classes(call: Call) -> tuple[DType, int]:
    return _labels(call, "classlabels_strings", "classlabels_ints", "classlabels_int64s")


def _rows(call: Call) -> Size:
    shape = call.input(0).shape
    return call.fresh() if shape is None else shape[0] if len(shape) > 1 else 1


shape_rule("Binarizer Imputer Normalizer Scaler", ML)(like_input)


@shape_rule("ArrayFeatureExtractor", ML)
def array_feature_extractor(call: Call) -> Result:
    count = call.input(1).size
    return (*(call.shape(0)[:-1] or (1,)), call.fresh() if count is None else count)


@shape_rule("CategoryMapper", ML)
def category_mapper(call: Call) -> Result:
    other = {DType.STRING: DType.INT64, DType.INT64: DType.STRING}
    return Fact(other.get(call.input(0).dtype, DType.UNDEFINED), call.input(0).shape)


@shape_rule("LabelEncoder", ML)
def label_encoder(call: Call) -> Result:
    if call.opset < 2:
        return category_mapper(call)
    tensor = call.get("values_tensor", AttributeType.TENSOR)
    dtype = (
        DType.FLOAT32
        if call.attribute("values_floats")
        else _labels(call, "values_strings", "values_int64s")[0]
    )
    return Fact(tensor.dtype if tensor else dtype, call.input(0).shape)


@shape_rule("OneHotEncoder", ML)
def one_hot_encoder(call: Call) -> Result:
    return (*call.shape(0), _labels(call, "cats_strings", "cats_int64s")[1])


@shape_rule("CastMap", ML)
def cast_map(call: Call) -> Result:
    dtypes = {"TO_FLOAT": DType.FLOAT32, "TO_STRING": DType.STRING, "TO_INT64": DType.INT64}
    count = call.integer("max_map") if call.text("map_form") == "SPARSE" else call.fresh()
    return Fact(dtypes[call.text("cast_to")], (1, count))


@shape_rule("DictVectorizer", ML)
def dict_vectorizer(call: Call) -> Result:
    held = getattr(getattr(call.input(0).other, "value", None), "dtype", DType.UNDEFINED)
    return Fact(held, (1, _labels(call, "string_vocabulary", "int64_vocabulary")[1]))


@shape_rule("FeatureVectorizer", ML)
def feature_vectorizer(call: Call) -> Result:
    return _rows(call), sum(call.ints("inputdimensions"))


@shape_rule("LinearRegressor", ML)
def linear_regressor(call: Call) -> Result:
    return _rows(call), call.integer("targets", 1)


@shape_rule("TreeEnsemble TreeEnsembleRegressor", ML)
def tree_regressor(call: Call) -> Result:
    return _rows(call), call.integer("n_targets")


@shape_rule("SVMRegressor", ML)
def svm_regressor(call: Call) -> Result:
    return _rows(call), 1


@shape_rule("LinearClassifier TreeEnsembleClassifier", ML)
def classifier(call: Call) -> list[Result]:
    (dtype, count), rows = _classes(call), _rows(call)
    return [Fact(dtype, (rows,)), (rows, count if count > 1 else call.fresh())]


@shape_rule("SVMClassifier", ML)
def svm_classifier(call: Call) -> list[Result]:
    (dtype, count), rows = _classes(call), _rows(call)
    # Without probabilities, support vectors give one score for each pair of classes.
    by_pairs = call.ints("vectors_per_class") and not call.attribute("prob_a") and count > 2
    return [Fact(dtype, (rows,)), (rows, count * (count - 1) // 2 if by_pairs else count)]


@shape_rule("ZipMap", ML)
def zip_map(call: Call) -> Result:
    scores = MapType(_classes(call)[0], TensorType(DType.FLOAT32, ()))
    return Fact(kind=SEQUENCE, element=Fact(kind=OTHER, other=scores))
