"""A compiled module, loaded into IREE's runtime and called on arrays."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from lastuse.frontend.files import PathName
from lastuse.support.errors import LastuseError, Place

#: An archive for IREE's default scope, or one for each scope.
Parameters = PathName | Mapping[str, PathName]

_DEFAULT_SCOPE = "model"


def import_runtime() -> Any:
    try:
        import iree.runtime
    except ImportError as error:
        raise LastuseError(f"running a module needs iree-base-runtime: {error}") from None
    return iree.runtime


def scopes_of(parameters: Parameters | None) -> Mapping[str, PathName]:
    if parameters is None:
        return {}
    return parameters if isinstance(parameters, Mapping) else {_DEFAULT_SCOPE: parameters}


class LoadedModule:
    """Call it for the entry function, or `module["name"]` for another. Globals keep their state.

    Arguments are arrays of NumPy, JAX or PyTorch, or come from `to_device`. Only the last kind is
    passed without a copy. An argument that the model mutates is updated, whichever kind it is.
    """

    def __init__(
        self,
        flatbuffer: bytes,
        entry: str | None,
        mutated: Mapping[str, Sequence[int]],
        device: Any,
        parameters: Parameters | None = None,
    ) -> None:
        runtime = self._runtime = import_runtime()
        instance = runtime.VmInstance()
        #: The `iree.runtime.HalDevice` that it runs on.
        self.device = runtime.get_device(device) if isinstance(device, str) else device
        self._module = runtime.VmModule.copy_buffer(instance, flatbuffer)
        needed = [runtime.create_hal_module(instance, self.device)]
        if parameters is not None:
            providers = self._providers(parameters)
            needed.append(runtime.create_io_parameters_module(instance, *providers))
        try:
            self._context = runtime.VmContext(instance, [*needed, self._module])
        except (RuntimeError, ValueError, IndexError) as error:
            hint = "; give `parameters`" * ("io_parameters" in str(error) and parameters is None)
            raise LastuseError(f"cannot load the module: {_brief(error)}{hint}") from None
        self._entry, self._mutated = entry, mutated

    def _providers(self, parameters: Parameters) -> list[Any]:
        providers = []
        for scope, path in scopes_of(parameters).items():
            index = self._runtime.ParameterIndex()
            try:
                # A mapped archive is read-only, and a parameter may be state that is overwritten.
                index.load(os.fspath(path), mode="file_async")
            except (RuntimeError, ValueError, OSError) as error:
                message = f"cannot read these parameters: {_brief(error)}"
                raise LastuseError(message, Place(os.fspath(path))) from None
            providers.append(index.create_provider(scope=scope))
        return providers

    def __call__(self, *arguments: Any, to_host: bool = True) -> Any:
        """Returns NumPy arrays, or without `to_host` those of the device: one, or a tuple."""
        if self._entry is None:
            raise LastuseError('the module has no function @main; call module["name"](...)')
        return self[self._entry](*arguments, to_host=to_host)

    def __getitem__(self, name: str) -> Callable[..., Any]:
        function = self._module.lookup_function(name)
        if function is None:
            raise LastuseError(f"the module has no function @{name}")
        invoker = self._runtime.FunctionInvoker(self._context, self.device, function)
        if function.reflection.get("iree.abi.model") == "coarse-fences":
            invoker = partial(self._call_with_fences, function)
        return partial(self._call, invoker, self._mutated.get(name, ()))

    def to_device(self, array: Any) -> Any:
        """A copy of `array` in the device's memory."""
        return self._runtime.asdevicearray(self.device, np.asarray(array, order="C"))

    def _call(
        self, invoker: Any, mutated: Sequence[int], *arguments: Any, to_host: bool = True
    ) -> Any:
        is_ours = self._runtime.DeviceArray
        given = [
            self.to_device(it) if hasattr(it, "__array__") and not isinstance(it, is_ours) else it
            for it in arguments
        ]
        returned = invoker(*given)
        for index in mutated:
            if given[index] is not arguments[index]:
                original = np.asarray(arguments[index])
                if original.flags.writeable:
                    original[...] = given[index].to_host()
        if not to_host:
            return returned
        if isinstance(returned, tuple):
            return tuple(map(self._on_host, returned))
        return self._on_host(returned)

    def _call_with_fences(self, function: Any, *arguments: Any) -> Any:
        """Unless the caller gives the two fences, start at once and wait for the end."""
        runtime, given, done = self._runtime, self._argument_list(arguments), None
        if not (arguments and isinstance(arguments[-1], runtime.HalFence)):
            done = runtime.HalFence.create_at(self.device.create_semaphore(0), 1)
            given.push_ref(runtime.HalFence(0))
            given.push_ref(done)
        returned = runtime.VmVariantList(1)
        self._context.invoke(function, given, returned)
        if done is not None:
            done.wait()
        results = [self._result(returned.get_variant(at)) for at in range(len(returned))]
        return results[0] if len(results) == 1 else tuple(results) or None

    def _argument_list(self, arguments: Sequence[Any]) -> Any:
        given = self._runtime.VmVariantList(len(arguments) + 2)
        for each in arguments:
            if isinstance(each, int | float):
                (given.push_int if isinstance(each, int) else given.push_float)(each)
            else:
                given.push_ref(getattr(each, "_buffer_view", each))
        return given

    def _result(self, returned: Any) -> Any:
        runtime = self._runtime
        if isinstance(returned, runtime.VmRef) and returned.isinstance(runtime.HalBufferView):
            return runtime.DeviceArray(self.device, returned.deref(runtime.HalBufferView))
        return returned

    def _on_host(self, result: Any) -> Any:
        # `to_host` maps the device's buffer, which the next call may overwrite.
        is_array = isinstance(result, self._runtime.DeviceArray)
        return np.array(result.to_host()) if is_array else result


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
