"""The course's other systems: downloads, gradebooks and autograders."""
