"""The sentences of an analysis: one topic a file, each worded over the summaries of all seeds."""
