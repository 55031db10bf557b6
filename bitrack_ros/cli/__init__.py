"""The `bitrack` command: arguments in, one call, and a table or a one-line error out."""
