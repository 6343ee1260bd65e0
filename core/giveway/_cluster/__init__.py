"""What is true: the nodes, apps and containers, with their indexes and totals."""
