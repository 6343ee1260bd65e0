"""Seeded cases for the Capacity Scheduler, in the form of the recorded ones but with no answer."""
