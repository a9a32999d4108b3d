"""Where learning leads if it has no noise. Start at `following.py`.

It moves many starts along the `flow`, and `result` sorts them by where they end.
"""
