"""What a player gains by changing their whole policy: the result, its test and its words."""
