"""What operators demand of their inputs, beyond what their output shapes depend on.

Inference is lenient and skips these. The checker has it `vet` each node, so that a node which fails
gives unknown shapes, and the nodes after it raise no echoes.
"""

from netglass.checks.operands import attention, layers, moving, windows  # noqa: F401 (registers them)
from netglass.checks.operands.demands import vet

__all__ = ["vet"]
