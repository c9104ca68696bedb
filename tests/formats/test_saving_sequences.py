"""Whatever is done in a folder, no model but the one written changes what it computes."""

import contextlib
import itertools
import os
import shutil
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import netglass as ng
from tests.support.models import dense_model, export, infer_with_runtime, weights_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="makes links")

WIDTH = 16
OTHERS = ["b.onnx", "a.onnx.1", "a.onnx.bak", "a.json", "c.txtpb", "c.onnxtxt", "sub/a.onnx"]
NAMES = st.just("a.onnx") | st.sampled_from(OTHERS)
LINKS = st.sampled_from([shutil.copyfile, os.link, os.symlink])
PICKS = st.integers(0, 100)
PLACEMENTS = st.sampled_from(
    [{"external_data": True}, {}, {}, {"external_data": False}, {"share_data": True}]
)
KILLS = st.none() | st.integers(0, 4)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(rename):
    """As under SIGKILL, the renames stop there, and nothing is cleaned up."""
    steps, replace, unlink, is_dead = itertools.count(), os.replace, Path.unlink, []

    def replace_or_die(*paths):
        if next(steps) == rename:
            is_dead.append(True)
            raise Killed
        replace(*paths)

    with (
        mock.patch("os.replace", replace_or_die),
        mock.patch.object(Path, "unlink", lambda path: is_dead or unlink(path)),
    ):
        yield


def weights(model):
    return {tensor.name: tensor.tobytes() for tensor in model.graph.initializers}


def data_files(path):
    tensors = ng.load(path).graph.initializers
    return {str(path.parent / t.external_data["location"]) for t in tensors if t.is_external}


class Folder(RuleBasedStateMachine):
    @initialize(name=st.sampled_from(OTHERS), how=LINKS)
    def start(self, name, how):
        self.home = Path(tempfile.mkdtemp())
        (self.home / "sub").mkdir()
        self.seeds = itertools.count()
        self.expected = {}
        """The weights of each model, by its path."""
        self.sharing = set()
        """The models that the user made share data, by a copy or by request."""
        self.export_again("a.onnx")
        self.copy_or_link(0, name, how)

    def teardown(self):
        for path, expected in self.expected.items():
            x, inline = np.ones((1, WIDTH), np.float32), ng.to_bytes(ng.load(path), inline=True)
            w0, w1 = (np.frombuffer(expected[w], np.float32).reshape(WIDTH, -1) for w in expected)
            np.testing.assert_allclose(infer_with_runtime(inline, x=x)[0], x @ w0 @ w1, atol=1e-5)
        shutil.rmtree(self.home)

    def pick(self, number):
        return sorted(self.expected)[number % len(self.expected)]

    def aliases(self, path):
        """The links that lead to whatever is at `path`, and itself."""
        return [
            each
            for each in {path, *self.expected}
            if each == path or (each.is_symlink() and each.readlink() == path)
        ]

    def save(self, model, target, placement, kill):
        new, old = weights(model), self.expected.get(target)
        try:
            with warnings.catch_warnings(action="ignore"), killed_at(kill):
                ng.save(model, target, **placement)
        except ng.UsageError:
            assert "share_data" in placement
            return
        except Killed:
            if not target.exists():
                return
            assert weights(ng.load(target)) in (old, new)
            new = weights(ng.load(target))
        else:
            assert weights(ng.load(target)) == new
            if model.origin.path != target.resolve():
                self.sharing.discard(target)
                others = (each for each in self.expected if each not in self.aliases(target))
                is_shared = not data_files(target).isdisjoint(set().union(*map(data_files, others)))
                assert "share_data" in placement or not is_shared
        written = target.readlink() if target.is_symlink() else target
        self.expected |= dict.fromkeys(self.aliases(written), new)
        if "share_data" in placement:
            self.sharing.add(target)

    @rule(name=NAMES, placement=PLACEMENTS, kill=KILLS)
    def save_a_new_model(self, name, placement, kill):
        model = ng.load(dense_model(next(self.seeds), WIDTH))
        self.save(model, self.home / name, placement, kill)

    @rule(source=PICKS, name=NAMES, placement=PLACEMENTS, kill=KILLS)
    def convert(self, source, name, placement, kill):
        self.save(ng.load(self.pick(source)), self.home / name, placement, kill)

    @rule(source=PICKS, changes_a_weight=st.booleans(), placement=PLACEMENTS, kill=KILLS)
    def edit_in_place(self, source, changes_a_weight, placement, kill):
        values = np.full((WIDTH, WIDTH), next(self.seeds) / 99, np.float32)
        edit = ng.edit.SetWeight("w0", values) if changes_a_weight else ng.edit.StripDocs()
        path = self.pick(source)
        self.save(ng.edit.apply(ng.load(path), [edit]).model, path, placement, kill)

    @rule(source=PICKS, name=NAMES, how=LINKS)
    def copy_or_link(self, source, name, how):
        path, target = self.pick(source), self.home / name
        if target.parent == path.parent and not target.exists() and not path.is_symlink():
            how(path, target)
            self.expected[target] = self.expected[path]
            self.sharing.add(target)

    @rule(name=st.sampled_from(["a.onnx", "b.onnx", "sub/a.onnx"]))
    def export_again(self, name):
        path, proto = self.home / name, dense_model(next(self.seeds), WIDTH)
        if path.is_symlink() or (path.exists() and path.stat().st_nlink > 1):
            return
        export(proto, path)
        self.expected |= dict.fromkeys(self.aliases(path), weights_of(proto))
        self.sharing.discard(path)
        # An exporter breaks those that share its data. netglass must not have made any such.
        for sharer in sorted(self.sharing - set(self.aliases(path))):
            if sharer in self.expected and f"{path}.data" in data_files(sharer):
                for alias in self.aliases(sharer):
                    self.sharing.discard(alias)
                    del self.expected[alias]
                    alias.unlink()

    @invariant()
    def every_model_is_as_it_was_last_written(self):
        for litter in self.home.rglob(".*"):
            litter.unlink()
        assert {path: weights(ng.load(path)) for path in self.expected} == self.expected


TestFolder = pytest.mark.slow(Folder.TestCase)
TestFolder.settings = settings(max_examples=25, stateful_step_count=25, phases=[Phase.generate])
