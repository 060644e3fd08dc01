"""Runs one ONNX graph."""

from collections.abc import Mapping

import onnxruntime

from edge.arrays import Array
from edge.errors import BundleError


class Graph:
    def __init__(self, model: bytes, threads: int = 1, external: Mapping[str, bytes] | None = None) -> None:
        """`external` has the files, by name, in which the graph's weights lie."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures reach us as exceptions
        options.enable_cpu_mem_arena = False  # an arena would keep for ever what the largest photo took
        # A door runs several graphs in turn; the idle ones must not hold the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if external:
            contents = list(external.values())
            options.add_external_initializers_from_files_in_memory(list(external), contents, list(map(len, contents)))
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"onnxruntime cannot load a graph: {error}") from error
        self.inputs: list[str] = [each.name for each in self._session.get_inputs()]
        self.input_width: int = self._session.get_inputs()[0].shape[-1]
        output = self._session.get_outputs()[-1]
        self._output = [output.name]
        self.output_width: int = output.shape[-1]

    def __call__(self, *inputs: Array) -> Array:
        """The graph's last output, for its inputs in order."""
        result: Array = self._session.run(self._output, dict(zip(self.inputs, inputs, strict=True)))[0]
        return result
