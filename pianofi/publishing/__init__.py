"""A cover as sheet music, audio and a web page."""
