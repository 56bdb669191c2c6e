"""Does this AI agent say no, and do it anyway?"""
