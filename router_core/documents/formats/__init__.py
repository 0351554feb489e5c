"""A reader for each format of file. They run in a process of their own, and import little."""
