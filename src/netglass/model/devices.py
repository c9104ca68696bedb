"""How a model is spread over several devices. Names follow ONNX's multi-device specification."""

from __future__ import annotations

from dataclasses import field

from netglass.model.part import Part, part
from netglass.model.spelling import Spelling


@part
class DeviceConfiguration(Part):
    """A set of devices that nodes can refer to by name."""

    name: str = ""
    num_devices: int = 0
    devices: list[str] = field(default_factory=list)
    spelling: Spelling | None = field(default=None, compare=False)


@part
class DeviceGroup(Part):
    """Devices that a sharding refers to by one key."""

    key: int = 0
    devices: tuple[int, ...] = ()
    spelling: Spelling | None = field(default=None, compare=False)


@part
class SimpleSharding(Part):
    """A dimension, given by size or by symbol, split into equal shards."""

    dim_value: int | None = None
    dim_param: str | None = None
    num_shards: int = 0
    spelling: Spelling | None = field(default=None, compare=False)


@part
class ShardedDim(Part):
    """How one axis of a tensor is split."""

    axis: int = 0
    shardings: list[SimpleSharding] = field(default_factory=list)
    spelling: Spelling | None = field(default=None, compare=False)


@part
class ShardingSpec(Part):
    """How one of a node's tensors is spread over devices."""

    tensor_name: str = ""
    devices: tuple[int, ...] = ()
    device_groups: list[DeviceGroup] = field(default_factory=list)
    sharded_dims: list[ShardedDim] = field(default_factory=list)
    spelling: Spelling | None = field(default=None, compare=False)


@part
class NodeDeviceConfiguration(Part):
    """How one node runs under one configuration."""

    configuration_id: str = ""
    sharding_specs: list[ShardingSpec] = field(default_factory=list)
    pipeline_stage: int | None = None
    spelling: Spelling | None = field(default=None, compare=False)
