"""What can be mocked or opened, with one module for each family or file format. It may import
`storage` and the layers below it.
"""
