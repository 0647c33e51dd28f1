"""The `corrgan` command, one module per subcommand."""
