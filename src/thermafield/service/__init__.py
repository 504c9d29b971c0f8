"""The live service: readings in, a dashboard and alerts out."""
