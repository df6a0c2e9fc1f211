"""How a learner's steps are compiled: for one thread, so that they round alike wherever they run."""

import os
from functools import partial
from typing import Any

import jax

# Sums split among threads round differently, and a seat must make the same moves wherever it runs.
# Both settings act only if they come before JAX's first computation in this process.
os.environ["PJRT_NPROC"] = "1"
# Handing such small steps to another thread costs more than it saves.
jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]


def _compiler_options() -> dict[str, Any]:
    # At these sizes XLA's own loops beat the YNNPACK library's by a tenth. Not every version has the switch.
    faster: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": ""}
    try:
        jax.jit(lambda x: x).lower(0.0).compile(faster)
    except jax.errors.JaxRuntimeError:
        return {}
    return faster


compiled = partial(jax.jit, static_argnums=0, compiler_options=_compiler_options())
"""A function's first argument is static."""
