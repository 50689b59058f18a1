"""Every feature, timed through the window, the command line and the API, beside its floor."""
