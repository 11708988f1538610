"""Dataset versions, boards, board rules and downloads."""
