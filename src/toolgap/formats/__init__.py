"""Providers' wire formats, to and from messages.

`chat`, `responses` and `anthropic` each have `encode_request`, `decode_reply` and `decode_messages`.
"""
