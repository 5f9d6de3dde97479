"""Names for the array types that pass between the layers."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Split = tuple[Ints, Ints]
Task = Literal["binary", "multiclass", "regression"]
TASKS = get_args(Task)
