"""An HTTP gateway between an agent and its model, which sees both what is said and what is called."""
