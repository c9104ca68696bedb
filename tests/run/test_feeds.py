"""Seeded inputs are ones that onnxruntime accepts and that exercise the model."""

import numpy as np
import pytest

import netglass as ng
from netglass.run.feeds import make_feeds
from tests.compare.support import model_of
from tests.support.models import session

TOKENS = """
g (int64[batch,seq] ids, int64[batch,seq] attention_mask, int64[batch] lengths,
   int64[batch,seq] position_ids) => (float[N] y) <float[5] table = {1, 2, 3, 4, 5}> {
    flat = Flatten <axis = 0> (ids)
    y = Gather (table, flat)
}"""


def test_ids_fill_the_table_and_masks_and_lengths_hide_nothing():
    feeds = make_feeds(model_of(TOKENS), dims={"seq": 200})

    assert set(feeds["ids"].ravel()) == {0, 1, 2, 3, 4}
    assert feeds["attention_mask"].tolist() == [[1] * 200]
    assert feeds["lengths"].tolist() == [200]
    assert feeds["position_ids"].tolist() == [list(range(200))]


def test_the_seed_decides_the_values():
    first, again, other = (make_feeds(model_of(TOKENS), seed=seed)["ids"] for seed in (1, 1, 2))

    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "g (float[n,9] x) => (float[n,9] y) { t = Transpose (x) y = Log (t) }",
        "g (seq(float[n,2]) x) => (float[m,2] y) { y = ConcatFromSequence <axis = 0> (x) }",
        "g (optional(float[4]) x) => (float[4] y) { y = OptionalGetElement (x) }",
        "g (string[n] x) => (int64[1] y) { y = Shape (x) }",
        "g (float16[] x) => (float16[] y) { y = Identity (x) }",
        "g (int32[?,4] x, int32[4] d) => (int32[?,4] y) { y = Div (x, d) }",
        "g (float[n,3,h,w] x) => (float[n,3,a,b] y) { y = MaxPool <kernel_shape = [32, 32]> (x) }",
        """g (float[b,past_length,4] past, float[b,s,4] x, float[b,"past_length + s",4] bias)
           => (float[b,t,4] y) { all = Concat <axis = 1> (past, x) y = Add (all, bias) }""",
    ],
)
def test_the_runtime_gives_finite_results(text):
    model = model_of(text)

    [result] = session(ng.to_bytes(model)).run(None, make_feeds(model))

    assert result.size
    assert np.isfinite(result).all()


def test_given_values_are_cast_and_size_the_rest(tmp_path):
    np.savez(tmp_path / "in.npz", ids=np.ones((2, 3), np.int32))

    feeds = make_feeds(model_of(TOKENS), given=tmp_path / "in.npz")

    assert feeds["ids"].dtype == np.int64
    assert feeds["attention_mask"].shape == (2, 3)


def test_wrong_given_values_are_explained(tmp_path):
    (tmp_path / "in.npz").write_text("ids")

    with pytest.raises(ng.UsageError, match="did you mean 'ids'"):
        make_feeds(model_of(TOKENS), given={"idz": [[1]]})
    with pytest.raises(ng.UsageError, match=r"not an \.npz file"):
        make_feeds(model_of(TOKENS), given=tmp_path / "in.npz")
