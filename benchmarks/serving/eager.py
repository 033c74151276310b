"""The papers' way to answer: eager PyTorch, one sentence at a time, encoding the cloud again for each.

The networks are our own compact ones, rebuilt from the store. The baseline is spared the reading of the file and the
finding of its frame, and its point encoder, our detector, stays on ONNX Runtime.
"""

import itertools
from time import perf_counter
from unittest import mock

from vantage3d.clouds import read_cloud
from vantage3d.geometry.frames import FrameOptions
from vantage3d.language.expansion import expand
from vantage3d.runtime import models as runtime
from vantage3d.runtime.store import ModelStore
from vantage3d.scene.detector import Detector
from vantage3d.scene.upright import upright_cloud


def rate(workload, seconds):
    """Questions a second on the dev scans."""
    store = ModelStore.shipped()
    models, detector = _eager_models(store), Detector(store)
    clouds = [upright_cloud(read_cloud(path), FrameOptions("z", "m"))[1] for path in workload.scans.values()]

    def answer(cloud, text):
        found = detector.detect(cloud)
        room = models.prepare(found.objects, found.structure)
        models.answer([models.question(room, expand(text), model=models.names[0])])

    answer(clouds[0], "the door")
    started, count = perf_counter(), 0
    for cloud, (_, text) in zip(itertools.cycle(clouds), workload.questions):
        answer(cloud, text)
        count += 1
        if perf_counter() - started > seconds:
            break
    return count / (perf_counter() - started)


def _eager_models(store):
    import torch  # only now, so that the load generator stays light until it is done

    from vantage3d_training.grounding.served import from_entry

    torch.set_num_threads(1)

    def open_eager(entry, **_):
        network = from_entry(entry)

        @torch.inference_mode()
        def run(inputs):
            outputs = network(*(torch.from_numpy(inputs[name]) for name in network.SHAPES))
            outputs = outputs if isinstance(outputs, tuple) else (outputs,)
            return {name: one.numpy() for name, one in zip(network.OUTPUTS, outputs, strict=True)}

        return run

    with mock.patch.object(runtime, "open_network", open_eager):
        return runtime.GroundingModels(store)
