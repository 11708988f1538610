"""The API of annotators, which the annotation pages also use."""
