"""Searches for a player's better response, in a game that is too large to solve."""
