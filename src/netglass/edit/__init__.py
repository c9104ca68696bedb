"""Changes to a model that check themselves. Describe them, then `apply` them to get a new model.

edited = ng.edit.apply(model, [ng.edit.Rename("x", "image"), ng.edit.Prune()])
ng.save(edited.model, "edited.onnx")
"""

from netglass.edit.applying import Edited, apply
from netglass.edit.draft import EditError
from netglass.edit.edits.add_outputs import AddOutputs
from netglass.edit.edits.extract import Extract
from netglass.edit.edits.extract_nodes import ExtractNodes
from netglass.edit.edits.fit import Fit
from netglass.edit.edits.fix import Fix
from netglass.edit.edits.float16 import Float16
from netglass.edit.edits.freeze_weights import FreezeWeights
from netglass.edit.edits.inline_functions import InlineFunctions
from netglass.edit.edits.insert import Insert, Replace
from netglass.edit.edits.join import Append, Prepend
from netglass.edit.edits.merge_weights import MergeWeights
from netglass.edit.edits.prune import Prune
from netglass.edit.edits.remove_node import RemoveNode
from netglass.edit.edits.rename import Rename
from netglass.edit.edits.rename_node import RenameNode
from netglass.edit.edits.set_attribute import SetAttribute
from netglass.edit.edits.set_batch import SetBatch
from netglass.edit.edits.set_dim import SetDim
from netglass.edit.edits.set_input import SetInput
from netglass.edit.edits.set_metadata import SetMetadata
from netglass.edit.edits.set_opset import SetOpset
from netglass.edit.edits.set_type import SetType
from netglass.edit.edits.set_weight import SetWeight
from netglass.edit.edits.simplify import Rewrite, Simplify
from netglass.edit.edits.sort import Sort
from netglass.edit.edits.strip_docs import StripDocs
from netglass.edit.steps import Step

__all__ = [
    "AddOutputs",
    "Append",
    "EditError",
    "Edited",
    "Extract",
    "ExtractNodes",
    "Fit",
    "Fix",
    "Float16",
    "FreezeWeights",
    "InlineFunctions",
    "Insert",
    "MergeWeights",
    "Prepend",
    "Prune",
    "RemoveNode",
    "Rename",
    "RenameNode",
    "Replace",
    "Rewrite",
    "SetAttribute",
    "SetBatch",
    "SetDim",
    "SetInput",
    "SetMetadata",
    "SetOpset",
    "SetType",
    "SetWeight",
    "Simplify",
    "Sort",
    "Step",
    "StripDocs",
    "apply",
]
