"""What the recipient would see on opening a message's files. Nothing in them is run or fetched.

The caller's process looks at no more than a file's name and first bytes. Only `child` imports `formats`.
"""
