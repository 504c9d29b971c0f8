"""Maps, outlooks and training. They run in other processes, where they cannot hold up an alert."""
