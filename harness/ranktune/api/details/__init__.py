"""What a report shows beyond the scores, gathered while the index is open."""
