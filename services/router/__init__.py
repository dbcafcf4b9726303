"""The router: genre priors, and the choice among scored candidates."""
