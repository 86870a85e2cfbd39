"""What can be mocked or opened, with one module for each family or file format."""
