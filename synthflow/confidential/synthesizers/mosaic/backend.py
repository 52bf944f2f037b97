"""Where the descent's arrays live."""

from typing import Any

import numpy as np

from synthflow.public.arrays import Floats


class Backend:
    """PyTorch on the device that is named, or else NumPy, which spares a slow import."""

    def __init__(self, torch_device: str | None) -> None:
        self.module: Any = np
        self._device = torch_device
        if torch_device:
            import torch

            self.module = torch

    def put(self, array: Floats) -> Any:
        single = array.astype(np.float32)
        return self.module.asarray(single, device=self._device) if self._device else single

    def get(self, array: Any) -> Floats:
        return np.asarray(array.cpu().numpy() if self._device else array, float)
