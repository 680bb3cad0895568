"""The built studio, and a chat as one page. Its source is in studio/ at the top of the repository."""
