"""Hidden splits: new annotations, published so that no input reveals a target or its source."""
