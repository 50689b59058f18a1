"""Where tools come from. `registry` is the way in; each kind of toolkit is a `Provider`."""
