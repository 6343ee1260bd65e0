"""The loop that leads, plans and acts."""
