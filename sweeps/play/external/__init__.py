"""Games that play their own matches: a user's Python function, or a program in any language."""
