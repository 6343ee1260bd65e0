"""Why an app is not owed room."""
