"""Paper A: vertical-gradient networks and the LSTM–kriging hybrids."""
