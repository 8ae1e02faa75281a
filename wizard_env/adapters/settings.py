"""`Rules` as a field of a pydantic model, for configs and flags."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from wizard_env.rules import Rules

RulesField = Annotated[
    Rules,
    PlainValidator(lambda rules: rules if isinstance(rules, Rules) else Rules.from_dict(rules)),
    PlainSerializer(Rules.to_dict),
]
