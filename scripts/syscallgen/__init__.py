"""Compiles the system call descriptions into C tables. docs/descriptions.md has the language."""
