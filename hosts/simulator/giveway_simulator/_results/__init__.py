"""Adding up what a replay recorded."""
