"""Applies a policy to a live agent."""

from toolgap.guard.conversation import Conversation, Guard
from toolgap.guard.denial import Denied, denial_text

__all__ = ["Conversation", "Denied", "Guard", "denial_text"]
