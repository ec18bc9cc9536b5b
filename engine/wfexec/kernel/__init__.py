"""The one interpreter of the language. It takes stamped inputs and gives events and effects, and touches nothing."""
