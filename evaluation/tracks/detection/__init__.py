"""The track `easg-det`: scene graph generation without given boxes."""
