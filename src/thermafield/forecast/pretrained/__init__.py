"""A small network that has learnt, on simulated greenhouses, to forecast a house from its last three weeks."""
