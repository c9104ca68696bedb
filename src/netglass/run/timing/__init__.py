"""Where the time of a run goes, by the nodes of the file."""
