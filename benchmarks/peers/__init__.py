"""Reference implementations. `authors` and `captions` also run as scripts that print JSON metrics."""
