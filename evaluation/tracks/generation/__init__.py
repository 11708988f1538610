"""Scene graph generation: `edge-cls`, `sg-cls` and `easg-cls`."""
