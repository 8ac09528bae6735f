"""The processor that kernels are compiled for."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm


@cache
def name_and_features() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    name, features = name_and_features()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        name, features, opt=3, reloc="default", codemodel="jitdefault", jit=True
    )


# AVX-512's registers hold 32 sets of float32 lanes; those of AVX2 and of Arm hold only 8.
MANY_REGISTERS = "+avx512f" in name_and_features()[1].split(",")
