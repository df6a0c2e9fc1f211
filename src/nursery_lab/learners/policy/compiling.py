"""How a learner's steps are compiled: for one thread, so that they round alike wherever they run."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import jax

# Sums split among threads round differently, and a seat must make the same moves wherever it runs.
# Both settings act only if they come before JAX's first computation in this process.
os.environ["PJRT_NPROC"] = "1"
# Handing such small steps to another thread costs more than it saves.
jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]


# At these sizes XLA's own loops beat the YNNPACK library's by a tenth. The other scheduler would hand work to a thread.
_FOR_SPEED: dict[str, Any] = {
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}
# These compile in a seventh of the time, into code that takes four times as long.
_FOR_A_BRIEF_RUN: dict[str, Any] = _FOR_SPEED | {
    "xla_backend_optimization_level": 0,
    "xla_cpu_use_fusion_emitters": False,
}


@cache
def _options(brief: bool) -> dict[str, Any]:
    """Not every version has these switches."""
    wanted = _FOR_A_BRIEF_RUN if brief else _FOR_SPEED
    try:
        jax.jit(lambda x: x).lower(0.0).compile(wanted)
    except jax.errors.JaxRuntimeError:
        return {}
    return wanted


@cache
def compiled(step: Callable[..., Any], brief: bool) -> Any:
    """The step's first argument is static."""
    return jax.jit(step, static_argnums=0, compiler_options=_options(brief))
