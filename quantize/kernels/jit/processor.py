"""The processors that kernels are compiled for."""

from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm

# The levels that the x86-64 ABI defines, newest first, with what each adds to the next.
X86_LEVELS = {
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v2": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3",
}


class Processor(NamedTuple):
    """A model and its features, in LLVM's words."""

    name: str
    features: tuple[str, ...]

    @property
    def has_many_registers(self) -> bool:
        """AVX-512's registers hold 32 sets of float32 lanes; those of AVX2 and Arm hold only 8."""
        return "+avx512f" in self.features

    def target_machine(self) -> Any:
        target = llvm.Target.from_triple(llvm.get_process_triple())
        features = ",".join(self.features)
        return target.create_target_machine(
            self.name, features, opt=3, reloc="default", codemodel="jitdefault", jit=True
        )


@cache
def host() -> Processor:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten().split(",")
    return Processor(llvm.get_host_cpu_name(), tuple(filter(None, features)))


def family() -> list[Processor]:
    """The standard processors of the host's architecture, newest first."""
    if not llvm.get_process_triple().startswith("x86_64"):
        return [Processor("generic", ())]
    added = list(X86_LEVELS.values())
    return [
        Processor(name, tuple(f"+{each}" for each in " ".join(added[at:]).split()))
        for at, name in enumerate(X86_LEVELS)
    ]


@cache
def stand_ins() -> list[Processor]:
    """The standard processors whose code the host can run."""
    return [each for each in family() if set(each.features) <= set(host().features)]


class _ManyRegisters(int):
    """In a kernel, this stays a symbol until the code for some processor is made."""

    def __repr__(self) -> str:
        return "MANY_REGISTERS"


MANY_REGISTERS = _ManyRegisters(host().has_many_registers)
