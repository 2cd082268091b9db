"""Tables: CSV files and workbooks, and the layouts that they share with the tables in Markdown."""
