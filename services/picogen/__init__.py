"""PiCoGen: a lead sheet is extracted, and a performer plays it."""
