"""Writing the HTML report and the table of runs."""
