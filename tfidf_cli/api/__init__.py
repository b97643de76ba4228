"""`Index`, the one door that every front end uses. It is built up in layers, one file each."""
