"""Camera pixels, table millimetres and projector pixels, to and from each other."""
