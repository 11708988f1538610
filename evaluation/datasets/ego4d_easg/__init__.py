"""Ego4D-EASG: egocentric action scene graphs (Rodin et al., CVPR 2024)."""
