"""`vantage3d` of any release, adding the CPU time inside ONNX Runtime to a file: `python -m … FILE serve …`."""

import os
import sys
import time

import numpy as np


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    from vantage3d import cli

    meter, run = np.memmap(sys.argv.pop(1), float, "r+").view(np.ndarray), onnxruntime.InferenceSession.run

    def timed(*arguments):
        started = time.thread_time()
        outputs = run(*arguments)
        meter[0] += time.thread_time() - started
        return outputs

    onnxruntime.InferenceSession.run = timed
    cli.main()


if __name__ == "__main__":
    main()
