"""What any layer may need and none owns: threads, and other libraries' private names. It may
import nothing of this package.
"""
