"""The HTTP interface and the dashboard."""
