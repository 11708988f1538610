"""An `easg serve` process in the temporary directory, for the cases that send HTTP requests."""
