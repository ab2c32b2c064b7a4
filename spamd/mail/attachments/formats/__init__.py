"""A parser for each format. They trust the limits of the child process, and run nowhere else.

Each adds to a finding, and yields the files that it holds in its turn: pictures, members, attachments.
"""
