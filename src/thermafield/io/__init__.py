"""Logger files in; tables, fields and saved models out."""
