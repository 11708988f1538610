"""One module per subcommand, exported as `command`. `easg --help` loads all, so slow imports are lazy."""
