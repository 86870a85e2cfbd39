"""What any layer may need: threads, terminal output, and other libraries' private names."""
