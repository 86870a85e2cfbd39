"""The keys that matching can give, and what matches them without a compiler: a binary search,
general-sam and a regex.
"""
