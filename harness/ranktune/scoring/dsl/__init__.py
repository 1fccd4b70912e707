"""From a search template to a scoring tree, by way of the query that Lucene would run."""
