"""One checkpoint as one entry of a store."""

from collections.abc import Iterable, Mapping
from typing import Any

from vantage3d.inference.manifest import Kind, Manifest, Runtime
from vantage3d.inference.store import Entry, ModelStore
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.export.forms import Networks, declaration, network_files


def add_checkpoint(
    store: ModelStore,
    name: str,
    kind: Kind,
    checkpoint: Checkpoint,
    networks: Networks,
    runtime: Runtime,
    **declared: Any,
) -> Entry:
    """`declared` has further fields of its manifest."""
    info = checkpoint.info
    manifest = Manifest(
        kind=kind,
        **info.provenance.model_dump(),
        seed=info.seed,
        config={**info.config, "steps_done": checkpoint.step},
        recipe=info.recipe,
        **declaration(networks, runtime),
        **declared,
    )
    files = {filename: text.encode() for filename, text in info.files.items()}
    return store.add(name, manifest, files | network_files(networks, runtime))


def with_calibration(store: ModelStore, entry: Entry, calibration: Mapping[str, Any]) -> Entry:
    """The next version of an entry, which differs in its calibration alone."""
    manifest = entry.manifest.model_copy(update={"config": {**entry.manifest.config, "calibration": calibration}})
    return store.add(entry.name, manifest, entry.read_all())


def pins(members: Iterable[Entry]) -> dict[str, str]:
    return {member.name: member.checksum for member in members}
