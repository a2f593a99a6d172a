"""All that is known about models and agents: prices, ladders, measured use, and how each agent is set."""
