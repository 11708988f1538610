"""Video scene graph generation on Action Genome, scored as by STTran's evaluator."""
