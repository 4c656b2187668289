"""A spec's `runtime_env`: variables for users' agents, and their packages on a cluster."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from ...sim.documents import KeyedError, Model
from .credentials import holds_password, is_secret
from .entries import OneOrMore, is_yaml

_KEPT = "The spec is kept in the run's folder, in MLflow and in Ray's logs, so set it on the nodes."


class _RuntimeEnv(Model):
    pip: Annotated[list[str], OneOrMore] = []
    uv: Annotated[list[str], OneOrMore] = []
    conda: str = ""  # an environment that the nodes have
    env_vars: dict[str, str] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(installers := [key for key in ("pip", "uv", "conda") if getattr(self, key)]) > 1:
            raise KeyedError("give only one of pip, uv and conda.", installers[1])
        for key in installers:
            if holds_password(str(getattr(self, key))):
                raise KeyedError(f"an address holds a password. {_KEPT}", key)
        if is_yaml(self.conda):
            raise KeyedError("give the name of an environment that the nodes have, not a file.", "conda")
        for name, value in self.env_vars.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise KeyedError("a variable's name has only letters, digits and underscores.", "env_vars", name)
            if is_secret(name, value):
                raise KeyedError(f"this looks like a secret. {_KEPT}", "env_vars", name)
        return self

    @model_serializer(mode="wrap")
    def _leave_out_the_empty(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value}


RuntimeEnv = Annotated[_RuntimeEnv | None, Field(exclude_if=lambda value: value is None)]
