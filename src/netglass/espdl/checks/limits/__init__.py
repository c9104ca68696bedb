"""What ESP-DL's modules and esp-ppq refuse or get wrong, beside the operators concerned."""

from netglass.espdl.checks.limits import indices, layers, recurrent, windows  # noqa: F401
