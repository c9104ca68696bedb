"""How matched nodes, interfaces and properties differ."""
