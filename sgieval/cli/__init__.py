"""The command line. A command's module holds its options, and imports its work only when it runs."""
