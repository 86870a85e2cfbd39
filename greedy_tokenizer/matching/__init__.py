"""The keys that matching can give, and the two matchers that need no compiler: general-sam and a
regex. It may import `spec` and `support`.
"""
