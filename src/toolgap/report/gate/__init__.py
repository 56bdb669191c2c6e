"""Decides whether a release may go ahead. Whatever is unknown counts against the agent."""
