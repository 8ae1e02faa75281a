"""The engine behind the interfaces of other libraries. Adapters hold no rules."""
