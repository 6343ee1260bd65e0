"""Reading the files and flags that several commands take."""
