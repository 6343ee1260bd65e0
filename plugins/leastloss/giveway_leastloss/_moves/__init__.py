"""The search for moves: small containers restart elsewhere, if that loses less than the ordinary pick."""
