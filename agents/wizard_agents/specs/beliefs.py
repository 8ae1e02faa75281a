"""From a spec, such as `counting` or `my.py:model`, to a belief model."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from wizard_agents.beliefs.models import COUNTING, LEARNED, BeliefModel
from wizard_agents.hosting import trust
from wizard_agents.specs.parts import Factory, Part, blaming_user, make_encoder
from wizard_env import View, WizardError
from wizard_env.support.errors import unknown

ModelSpec: TypeAlias = str | Callable[[View], ArrayLike]
_BUILT_IN = {"learned": LEARNED, LEARNED.name: LEARNED, COUNTING.name: COUNTING}


def load_belief_model(spec: ModelSpec) -> BeliefModel:
    """A file or module that the spec names is run."""
    if callable(spec):
        return BeliefModel(Factory(spec).name, _UsersModel(Factory(spec)))
    if not isinstance(spec, str):
        raise WizardError(f"a belief model is a function or a spec like my.py:model, not {spec!r}")
    if ":" not in spec:
        if spec not in _BUILT_IN:
            raise unknown("belief model", spec, [*_BUILT_IN, "FILE.py:NAME"])
        return _BUILT_IN[spec]
    part = Part.find(spec)
    code = trust.Code.of(spec, part.source, part.settings)
    return BeliefModel(spec, _UsersModel(part), code.digest)


def code_of_model(spec: object) -> list[trust.Code]:
    """The user's code that loading `spec` would run. This runs nothing."""
    if not (isinstance(spec, str) and ":" in spec):
        return []
    part = Part.find(spec)
    return [trust.Code.of(spec, part.source, part.settings)]


class _UsersModel:
    """Each process makes the model anew from its code, and its errors name the user's line."""

    def __init__(self, factory: Factory) -> None:
        self._factory, self._function = factory, make_encoder(factory, "belief model")

    def __reduce__(self) -> tuple[Any, ...]:
        return _UsersModel, (self._factory,)

    def __call__(self, view: View) -> Any:
        with blaming_user(f"the belief model {self._factory.name}"):
            return np.asarray(self._function(view))
