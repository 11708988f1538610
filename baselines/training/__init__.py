"""Device selection, the training loop and checkpoints, shared by the torch methods."""
