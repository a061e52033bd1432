"""Sample sizes and designs for a problem, at a finite n."""
