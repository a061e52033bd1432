"""The one reader: from a file or a data frame to a `Table` of typed columns, with a report of what was done."""
