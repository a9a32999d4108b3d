"""Forecasts of learning, for a Markov game or a scenario."""
