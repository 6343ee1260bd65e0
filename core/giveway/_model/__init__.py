"""The immutable values that hosts, plugins and the engine exchange."""
