"""The claims of the starved apps, and the choice of their victims."""
