"""May this user do that, and may they see it?"""
