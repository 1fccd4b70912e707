"""Terminal, Markdown, HTML and JUnit output, and the lab."""
