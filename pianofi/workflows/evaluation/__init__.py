"""`pianofi eval` and `pianofi calibrate`: measuring covers over a set of songs."""
