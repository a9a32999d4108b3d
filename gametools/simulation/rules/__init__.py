"""A scenario's rules: asked step by step, or put in tables."""
