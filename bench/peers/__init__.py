"""The wide benchmark's jobs, as each peer does them."""
