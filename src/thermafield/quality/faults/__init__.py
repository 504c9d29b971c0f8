"""One module for each kind of fault. Each finds readings in a `Record` and changes nothing."""
