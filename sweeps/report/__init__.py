"""What jobs show: blocks of text, tables and plots, written as a page, to the terminal or as files."""
