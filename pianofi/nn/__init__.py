"""Network parts and weight files that the models share."""
