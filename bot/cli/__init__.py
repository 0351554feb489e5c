"""The `strelka` command. Results go to standard output, all else to standard error."""
