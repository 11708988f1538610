"""Action anticipation: `anticipation-t5` and `anticipation-t20`."""
