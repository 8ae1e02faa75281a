"""MOVED"""

from wizard_env.rules import Rules as RulesField  # noqa: F401
