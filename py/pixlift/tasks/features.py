"""image-feature-extraction: a vector for each picture."""

from collections.abc import Mapping
from typing import Any

from pixlift.core import Floats
from pixlift.geometry.plans import Size
from pixlift.host.engine import Reductions
from pixlift.onnx import Session
from pixlift.preprocess.prepared import Prepared
from pixlift.tasks.config import ConfiguredTask
from pixlift.tasks.task import Outputs, require_shape


class Features(ConfiguredTask):
    name = "image-feature-extraction"

    def bind(self, session: Session) -> None:
        is_pooled = "pooler_output" in session.outputs
        self.outputs = ("pooler_output" if is_pooled else "last_hidden_state",)
        super().bind(session)

    def reductions(self, size: Size, options: Mapping[str, Any]) -> Reductions:
        from pixlift.backends.webgpu import reduce

        return {} if "pooler_output" in self.outputs else {"last_hidden_state": reduce.first_token}

    def decode(self, outputs: Outputs, prepared: Prepared, size: Size, **options: Any) -> Floats:
        ((name, values),) = outputs.items()
        if name == "last_hidden_state":
            require_shape(name, values, "tokens", "D")
            values = values[0]
        elif values.shape[1:] == (1, 1):  # as a convolutional model pools
            values = values[:, 0, 0]
        require_shape(name, values, "D")
        return values.copy()
