"""Running untrusted Python: one interface, and the `local`, `docker` and `e2b` backends."""
