"""What the commands share: opening what a user names, printing, and progress bars. It may import
`classes` and the layers below it.
"""
