"""The experts, each in a folder of its own."""
