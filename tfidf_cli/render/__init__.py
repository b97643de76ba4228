"""Results as people and scripts read them. A layout makes styled lines, and `terminal` alone writes them."""
