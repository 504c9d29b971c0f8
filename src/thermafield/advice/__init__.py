"""Answers for the grower: cold spots, sensor placement and the frost outlook."""
