"""Making the engine's functions and structs callable from compiled code, with no decorators."""

import ctypes
import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core import compiler, cpu, errors, types
from numba.core.registry import cpu_target

from netevo.core.routines import Routine
from netevo.core.structs import Buffer, Struct
from netevo.introspection.bytecode import resolve, variables_of
from netevo.introspection.ownership import helper_function
from netevo.jit.compiler import references
from netevo.jit.compiler.calls import Callee, RoutineCall
from netevo.jit.compiler.intrinsics import INTRINSICS
from netevo.jit.compiler.link import Deferred
from netevo.jit.compiler.references import Field, StructPointer


class Unit(Callee):
    """A Python function, compiled once for each set of argument types that it is called with."""

    def __init__(self, function: FunctionType, translator: "Translator") -> None:
        super().__init__(function.__name__)
        self.function, self.translator = function, translator
        self.twin = translator.rebind(function)
        self.declared = inspect.signature(function, follow_wrapped=False)
        self.results: dict[tuple[Any, ...], Any] = {}

    def signature(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        try:
            given = self.declared.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise errors.TypingError(f"{self.function.__name__}(): {error}") from None
        kinds = []
        for name, parameter in self.declared.parameters.items():
            kind = given[name] if name in given else numba.typeof(parameter.default)
            if getattr(parameter.annotation, "__origin__", None) is Buffer:
                kind = ENGINE.struct_type(Buffer)
            kinds.append(types.unliteral(kind))
        return self.compile(tuple(kinds)).signature.replace(pysig=self.declared)

    def compile(self, kinds: tuple[Any, ...], result: Any = None) -> Any:
        if kinds not in self.results:
            self.results[kinds] = errors.TypingError(f"{self.function.__name__} is recursive")
            contexts = cpu_target.typing_context, cpu_target.target_context
            library = Deferred(cpu_target.target_context.codegen(), self.function.__name__)
            flags = self.translator.flags()
            try:
                self.results[kinds] = compiler.compile_extra(
                    *contexts,
                    self.twin,
                    kinds,
                    result,
                    flags,
                    {},
                    library,
                )
            except Exception as error:
                self.results[kinds] = error
        if isinstance(self.results[kinds], Exception):
            raise self.results[kinds]
        return self.results[kinds]

    def lower(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        compiled = self.results[tuple(sig.args)]
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, sig, arguments)


class Translator:
    """Translates the engine's code, by numba's own rules: integers wrap, and nothing is checked."""

    def __init__(self) -> None:
        self._callees: dict[Any, Any] = dict(INTRINSICS)
        self._structs: dict[type, StructPointer] = {}

    def flags(self) -> Any:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt = True
        flags.fastmath = cpu.FastMathOptions(False)
        flags.error_model, flags.forceinline, flags.no_rewrites = "numpy", True, True
        flags.boundscheck = False
        return flags

    def unit(self, function: FunctionType) -> Unit:
        if function not in self._callees:
            self._callees[function] = Unit(function, self)
        unit: Unit = self._callees[function]
        return unit

    def _stand_in(self, value: Any) -> Any:
        if isinstance(value, Routine):
            if value not in self._callees:
                self._callees[value] = RoutineCall(value, self.struct_type)
            return self._callees[value].stub
        helper = helper_function(value, "netevo")
        return self.unit(helper).stub if helper else value

    def rebind(self, function: FunctionType) -> FunctionType:
        """A copy of the function that sees compiled stand-ins in place of its helpers."""
        closure = variables_of(function)
        scope = {**function.__globals__, **closure}
        for reference, value in resolve(function):
            stand_in = self._stand_in(value)
            if stand_in is value:
                continue
            names = scope
            for name in reference.names[:-1]:
                module = ModuleType(names[name].__name__)
                vars(module).update(vars(names[name]))
                names[name], names = module, vars(module)
            names[reference.names[-1]] = stand_in
        cells = tuple(CellType(scope.get(name)) for name in function.__code__.co_freevars)
        return FunctionType(function.__code__, scope, None, function.__defaults__, cells)

    def struct_type(self, cls: type[Struct]) -> StructPointer:
        if cls not in self._structs:
            reference = self._structs[cls] = StructPointer(cls.__name__)
            for name, ctype, *_ in cls._fields_:
                offset, target = getattr(cls, name).offset, name.removesuffix("_address")
                if target in cls._pointers_:
                    pointee = self.struct_type(cls._pointers_[target])
                    reference.fields[target] = references.pointer_field(offset, pointee)
                else:
                    reference.fields[name] = self._field(offset, ctype, name)
            if issubclass(cls, Buffer):
                reference.is_buffer = True
                reference.item = self._item(cls.item) if cls is not Buffer else None
            else:
                self._add_members(reference, cls)
        return self._structs[cls]

    def _add_members(self, reference: StructPointer, cls: type) -> None:
        for name, member in vars(cls).items():
            if isinstance(member, property) and isinstance(member.fget, FunctionType):
                reference.properties[name] = self.unit(member.fget)
            elif isinstance(member, FunctionType) and member.__name__ == name != "_refuse":
                reference.methods[name] = self.unit(member)

    def _field(self, offset: int, ctype: Any, label: str) -> Field:
        if issubclass(ctype, Struct):
            return references.inline_field(offset, self.struct_type(ctype))
        if issubclass(ctype, ctypes.Array):
            table = StructPointer(label)
            table.item = self._field(ctypes.sizeof(ctype._type_), ctype._type_, f"{label} item")
            return references.inline_field(offset, table)
        return references.scalar_field(offset, ctype, label)

    def _item(self, ctype: Any) -> Field:
        return self._field(ctypes.sizeof(ctype), ctype, f"{ctype.__name__} item")


ENGINE = Translator()
