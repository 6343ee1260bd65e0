"""One module or package for each subcommand."""
