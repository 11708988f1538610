"""The audit log of organiser actions and licence confirmations, and the record of recent form POSTs."""
